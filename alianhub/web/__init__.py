"""The pages: parse, call, render. A module here with a `blueprint` is served."""
