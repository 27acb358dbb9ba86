from voirdire.cli.main import run

run()
