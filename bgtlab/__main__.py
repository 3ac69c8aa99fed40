from bgtlab.cli import main

main()
