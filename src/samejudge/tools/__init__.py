"""One adapter per tool. Nothing else imports a tool."""
