from tabcall_native.cli import main

main()
