from ctxcore.cli import main

main()
