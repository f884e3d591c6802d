import java.io.*;
import java.util.*;
import weka.attributeSelection.*;
import weka.core.Instances;
import weka.filters.Filter;
import weka.filters.supervised.attribute.Discretize;

/** For each ARFF file named, prints a JSON line: [gain ratio, information gain, cuts] by column. */
public class GeneScores {
  public static void main(String[] files) throws Exception {
    for (String file : files) {
      Instances data = new Instances(new BufferedReader(new FileReader(file)));
      data.setClassIndex(data.numAttributes() - 1);
      Discretize mdl = new Discretize();
      mdl.setInputFormat(data);
      Filter.useFilter(data, mdl);
      GainRatioAttributeEval ratio = new GainRatioAttributeEval();
      InfoGainAttributeEval gain = new InfoGainAttributeEval();
      ratio.buildEvaluator(data);
      gain.buildEvaluator(data);
      StringJoiner columns = new StringJoiner(",", "[", "]");
      for (int j = 0; j < data.classIndex(); j++) {
        double[] cuts = mdl.getCutPoints(j) == null ? new double[0] : mdl.getCutPoints(j);
        columns.add("[" + ratio.evaluateAttribute(j) + "," + gain.evaluateAttribute(j) + ","
            + Arrays.toString(cuts) + "]");
      }
      System.out.println(columns);
    }
  }
}
