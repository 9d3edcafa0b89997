"""For `gunicorn wsgi:app`."""

from alianhub.cli.server import announce
from alianhub.factory import create_app, prepare, start_jobs_when_serving

app = create_app()
announce(prepare(app))
start_jobs_when_serving(app)
