from samejudge.cli import main

main()
