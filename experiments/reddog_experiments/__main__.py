from reddog_experiments.cli import main

main()
