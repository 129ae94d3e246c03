"""What curators do with labels: classifiers, the workbench, region labels and evaluation."""
