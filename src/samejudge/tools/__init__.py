"""One adapter per tool. Nothing else imports a tool."""

import os

# The tools read these when they are imported.
os.environ.update(
    RAGAS_DO_NOT_TRACK="true",
    DEEPEVAL_TELEMETRY_OPT_OUT="1",
    DEEPEVAL_DISABLE_DOTENV="1",
)
