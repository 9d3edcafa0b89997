from alianhub.cli.main import main

main(prog_name="alianhub")
