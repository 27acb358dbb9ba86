from voirdire.cli.main import app

app(prog_name="voirdire")
