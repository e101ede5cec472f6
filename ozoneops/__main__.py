from ozoneops.cli import main

main(prog_name="ozoneops")
