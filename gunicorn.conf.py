"""Gives `gunicorn wsgi:app` the defaults of `alianhub serve`. Its own flags still win."""

from alianhub.cli.server import gunicorn_options, on_starting

globals().update(gunicorn_options("127.0.0.1", 4000, workers=None), on_starting=on_starting)
