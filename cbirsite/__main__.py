from cbirsite.cli import main

main()
