from celery import Celery
from kombu.transport.sqlalchemy import Transport

# The embedded broker is polled, and takes the interval only here: as a transport option it raises.
Transport.polling_interval = 0.1

app = Celery("posefold")
app.config_from_object("django.conf:settings", namespace="CELERY")
RUN_NEXT_JOB = "posefold.run_next_job"
