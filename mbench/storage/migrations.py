"""Upgrades the lines of a journal from an earlier format to the current one."""

import re
from typing import Any

FORMAT_1_STEP = re.compile(r"(.*?) \[([^\[\]]*[0-9a-f]{12})\](?: \+ |$)", re.DOTALL)


def migrate_header(header: dict[str, Any], version: int) -> dict[str, Any]:
    if version == 1:  # It had one string of code for each preprocessing and each method.
        code = {
            name: [(*step, False) for step in FORMAT_1_STEP.findall(text)]
            for name, text in header["code"].items()
        }
        header["pipelines"] = [
            {"key": key, "code": (code[f"preprocess {key[1]}"], code[f"method {key[3]}"])}
            for key in header["keys"]
        ]
        header["unavailable"] = {}
        # Nothing was automatic, so a resumed run must not normalise, group or add batches.
        study = header["study"] | {"normalize": "none"}
        if not any(dataset["groups"] for dataset in header["datasets"]):
            study.setdefault("group", "none")
        if not any(key[3] == "batch-only" for key in header["keys"]):
            study.setdefault("batch", "none")
        header["study"] = study
        for dataset in header["datasets"]:
            dataset |= {"batches": None, "normalization": None, "covariates": [], "variants": []}
            dataset |= {"trained_on": [], "tested_on": None, "is_ranked": True}
            dataset["batch_column"] = None
    return header


def migrate_fit(fit: dict[str, Any], version: int) -> dict[str, Any]:
    if version == 1:
        fit["variant"] = ("", 0)
        fit["failed_in_steps"] = (fit["error"] or "").startswith("preprocessing: ")
    return fit
