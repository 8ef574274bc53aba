export const flask = (text = 'hello', more = '') =>
  `from flask import Flask\napp = Flask(__name__)\n@app.get("/")\ndef home():\n    return "${text}"\n${more}`;

export const fastapi = (text = 'hello') =>
  `from fastapi import FastAPI\napp = FastAPI()\n@app.get("/api/status")\ndef status():\n    return "${text}"\n`;

/** As `django-admin startproject` leaves its settings: debugging, with no host and nowhere to collect static files. */
export const DJANGO = {
  'requirements.txt': 'django\n',
  'manage.py': `import os, sys
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
from django.core.management import execute_from_command_line
execute_from_command_line(sys.argv)`,
  'shop/__init__.py': '',
  'shop/wsgi.py': `import os
from django.core.wsgi import get_wsgi_application
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
application = get_wsgi_application()`,
  'shop/settings.py': `from pathlib import Path
BASE_DIR = Path(__file__).resolve().parent.parent
SECRET_KEY = "for-a-test"
DEBUG = True
ALLOWED_HOSTS = []
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.staticfiles"]
ROOT_URLCONF = "shop.urls"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE_DIR / "db.sqlite3"}}
STATIC_URL = "static/"
STATICFILES_DIRS = [BASE_DIR / "assets"]
MEDIA_URL = "media/"
MEDIA_ROOT = BASE_DIR / "media"`,
  'shop/urls.py': `from django.conf import settings
from django.conf.urls.static import static
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.urls import path
urlpatterns = [
    path("", lambda request: HttpResponse(f"{User.objects.count()} users")),
    path("broken", lambda request: 1 / 0),
] + static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT)`,
  'assets/site.css': 'p{}',
  'media/upload.txt': 'uploaded',
};

export const goServer = (text = 'hello') => `package main
import ("net/http"; "os")
func main() {
	http.ListenAndServe(os.Getenv("HOST")+":"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := os.ReadFile("page.txt")
		w.Write(append([]byte("${text}"), page...))
	}))
}`;
