release: python manage.py migrate --no-input
web: python manage.py serve --only web
worker: python manage.py serve --only indexing
trainer: python manage.py serve --only training
