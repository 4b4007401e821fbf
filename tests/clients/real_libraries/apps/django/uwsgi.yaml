uwsgi:
  module: main:app
  processes: 3
  threads: 4
  lazy-apps: true
