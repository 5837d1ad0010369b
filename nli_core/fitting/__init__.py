"""From parsed essays to calibrated models, by cross-validation.

`dataset` counts the features of a corpus once, and `folds` says which essays each fit may see.
For each fit, `matrices` prunes and weights the features, and `solving` solves the SVM. `fits`
runs all of that and calibrates the results, on the cores or the cluster that `workers` provides.
"""
