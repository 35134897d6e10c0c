"""One module per subcommand of `voi`. Each defines a click command named `command`."""
