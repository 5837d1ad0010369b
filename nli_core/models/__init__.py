"""The models: what each is made of, how an SVM is solved, and what a fitted one computes.

`recipes` lists the models. `linear` is a fitted model, `calibration` turns its scores into
probabilities, `attribution` splits them into contributions, and `stacking` summarises an essay's
sentence probabilities for the stacked models. These need only NumPy and SciPy, so scoring a text
loads no compiler.

`svm` is the scikit-learn estimator. The `svm_*` modules are its solvers, which use Numba.
"""
