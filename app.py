"""For `flask run` and `flask db …`."""

from alianhub.factory import create_app, start_jobs_when_serving

app = create_app()
start_jobs_when_serving(app)
