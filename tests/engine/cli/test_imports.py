import subprocess
import sys


def test_study_of_a_stored_data_set_imports_no_unused_library():
    arguments = ["compare", "srbct", "-pnone", "--protocol=holdout", "-msvm", "-mridge"]
    unused = {"pandas", "pyarrow", "scipy.stats", "matplotlib", "requests"}
    code = (
        f"import sys, mbench.cli; assert mbench.cli.run({arguments}) == 0; "
        f"assert not (imported := {unused} & set(sys.modules)), imported"
    )
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
