"""What is computed: signatures, searches, classifiers and evaluations."""
