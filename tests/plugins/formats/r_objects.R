# Writes the R files that test_r.py reads. Bioconductor's classes are declared here with the same
# slots, so that only base R and Matrix are needed.
library(Matrix)
frame <- read.csv("frame.csv", row.names = 1)
x <- as.matrix(frame[, names(frame) != "class"])
m <- t(x)
y <- factor(frame$class, c("tumour", "normal"))
sheet <- data.frame(condition = y, dose = seq(0.5, 6, 0.5), row.names = rownames(x))

saveRDS(m, "matrix.rds")
saveRDS(m, "ascii.rds", ascii = TRUE, compress = FALSE)
saveRDS(m, "version2.rds", version = 2, compress = "bzip2")
saveRDS(Matrix(m, sparse = TRUE), "sparse.rds", compress = "xz")
saveRDS(as(Matrix(m, sparse = TRUE), "TsparseMatrix"), "triplets.rds")
saveRDS(as(Matrix(m, sparse = TRUE), "RsparseMatrix"), "rows.rds")
saveRDS(data.frame(gene = rownames(m), m, row.names = NULL), "tibble.rds")
saveRDS(frame, "frame.rds")
saveRDS(data.frame(class = y, X = I(x)), "matrix-column.rds")
saveRDS(list(x = x, y = y), "list.rds")
saveRDS(list(study = list(counts = m, samples = sheet[12:1, ])), "nested.rds")
saveRDS(sheet[12:1, ], "sheet.rds")
saveRDS(y, "factor.rds")
saveRDS(setNames(y, rownames(x))[12:1], "named.rds")
reversed <- data.frame(id = rownames(x), condition = y)[12:1, ]
genes <- data.frame(chromosome = rep(c("1", "2"), 3), row.names = rownames(m))
save(m, reversed, genes, file = "workspace.RData")
negated <- -m
save(m, negated, y, file = "several.rda")
prefixed <- data.frame(id = paste0("other", 12:1), condition = y)
save(m, prefixed, file = "unmatched.RData")
first <- sheet
second <- transform(sheet, condition = rev(condition))
save(first, second, file = "sheets.RData")
saveRDS(`rownames<-`(m, c(7157, 672, 4609, 1956, 3845, 213)), "entrez.rds")

missing <- matrix(c(NA, 2:72) * 7L %% 11L, 6, dimnames = dimnames(m))
latin <- iconv(c("caf\u00e9", "th\u00e9"), "UTF-8", "latin1")
saveRDS(list(missing, y = rep(latin, 6), code = as.character(c(NA, 1:11)),
             day = as.Date("2020-01-01") + 0:11, flag = rep(c(TRUE, FALSE, NA), 4)), "types.rds")

saveRDS(replace(m, 1, NA), "missing.rds")

setClass("AnnotatedDataFrame", representation(data = "data.frame"))
setClass("ExpressionSet", representation(assayData = "ANY", phenoData = "ANY", featureData = "ANY"))
create_eset <- function(assays, features = genes) {
  new("ExpressionSet", assayData = assays, phenoData = new("AnnotatedDataFrame", data = sheet),
      featureData = new("AnnotatedDataFrame", data = features))
}
saveRDS(create_eset(list2env(list(calls = -m, exprs = m))), "eset.rds")
saveRDS(create_eset(list(exprs = m)), "eset-list.rds")
controls <- data.frame(ControlType = c(rep(0, 6), 1))
saveRDS(create_eset(list(exprs = rbind(m, spike = 1:12)), controls), "eset-controls.rds")

setClass("Rle", representation(values = "ANY", lengths = "integer"))
setClass("SimpleList", representation(listData = "list"))
setClass("DFrame", representation(rownames = "ANY", nrows = "integer"), contains = "SimpleList")
setClass("SimpleAssays", representation(data = "ANY"))
setClass("SummarizedExperiment", representation(assays = "ANY", colData = "ANY", NAMES = "ANY"))
setClass("IRanges", representation(NAMES = "ANY"))
setClass("GRanges", representation(ranges = "ANY"))
setClass("DESeqDataSet", representation(rowRanges = "ANY", design = "ANY", dispersion = "ANY"),
         contains = "SummarizedExperiment")
runs <- new("Rle", values = c("a", "b"), lengths = c(4L, 8L))
columns <- new("DFrame", rownames = rownames(x), nrows = 12L,
               listData = list(condition = y, run = runs, nested = as.list(1:12)))
assays <- new("SimpleList", listData = list(counts = unname(m), negated = Matrix(-m, sparse = TRUE)))
saveRDS(new("SummarizedExperiment", assays = new("SimpleAssays", data = assays), colData = columns,
            NAMES = rownames(m)), "se.rds")
setClass("ShallowSimpleListAssays", contains = "environment")
reference <- new("ShallowSimpleListAssays")
assign(".->data", assays, reference)
saveRDS(new("SummarizedExperiment", assays = reference, colData = columns, NAMES = rownames(m)),
        "se-reference.rds")
saveRDS(new("DESeqDataSet", assays = new("SimpleAssays", data = assays), colData = columns,
            rowRanges = new("GRanges", ranges = new("IRanges", NAMES = rownames(m))),
            design = ~condition, dispersion = compiler::cmpfun(function(q) 1 + 2 / q)), "dds.rds")
setClass("SingleCellExperiment", representation(rowRanges = "ANY", int_colData = "ANY"),
         contains = "SummarizedExperiment")
setClass("CompressedGRangesList", representation(partitioning = "ANY"))
setClass("PartitioningByEnd", representation(NAMES = "ANY"))
cell_assays <- new("SimpleList", listData = list(
  counts = Matrix(unname(m), sparse = TRUE), negated = Matrix(-m, sparse = TRUE)))
partitioning <- new("PartitioningByEnd", NAMES = rownames(m))
saveRDS(new("SingleCellExperiment", assays = new("SimpleAssays", data = cell_assays),
            colData = columns, rowRanges = new("CompressedGRangesList", partitioning = partitioning),
            int_colData = new("DFrame", nrows = 12L, listData = list(PCA = x[, 1:2]))), "sce.rds")
setClass("EList", contains = "list")
saveRDS(new("EList", list(weights = 1 / m, E = m, design = model.matrix(~y), genes = genes,
                          targets = sheet)), "elist.rds")
setClass("DGEList", contains = "list")
saveRDS(new("DGEList", list(counts = m, samples = data.frame(
  group = y, lib.size = colSums(m), norm.factors = 1, row.names = rownames(x)))), "dge.rds")

delayedAssign("promise", file.create("executed"))
closure <- function() file.create("executed")
call <- quote(file.create("executed"))
save(m, y, closure, call, file = "code.RData")
save(m, y, promise, file = "promise.RData", eval.promises = FALSE)
saveRDS(closure, "closure.rds")

empty <- sparseMatrix(1, 1, x = 1, dims = c(4e6, 1e4))
saveRDS(empty, "large-sparse.rds")
saveRDS(list(m, 1:2e9), "large-sequence.rds")
saveRDS(numeric(4e6), "zeros.rds")
saveRDS(character(2e6), "strings.rds")
corrupt <- Matrix(m, sparse = TRUE)
corrupt@i[1] <- 1000000000L
saveRDS(corrupt, "bad-index.rds")
