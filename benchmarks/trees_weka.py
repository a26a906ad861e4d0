"""Runs Weka's classifiers on given splits of a table. Needs a JDK and Debian's weka package."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
J48 = "weka.classifiers.trees.J48"
ROTATION_FOREST = "weka.classifiers.meta.RotationForest"


def run_weka(table: Path, classifier: str, test_masks: Iterable[NDArray]) -> NDArray:
    """One row for each split: accuracy, seconds to fit, and seconds to predict."""
    splits = "\n".join("".join(map(str, mask.astype(int))) for mask in test_masks)
    command = ["java", "-cp", JAR, Path(__file__).with_name("TreesWeka.java"), table, classifier]
    result = subprocess.run(command, input=splits, stdout=subprocess.PIPE, text=True, check=True)
    return np.loadtxt(result.stdout.splitlines(), ndmin=2)
