"""scikit-learn's and SciPy's conventions, on covey's algorithms."""
