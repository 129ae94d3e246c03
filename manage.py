#!/usr/bin/env python
from cbirsite.cli import main

if __name__ == "__main__":
    main()
