"""OpenStack Swift with its S3 API, as one throw-away process: s3-server.py FOLDER PORT ACCESS_KEY SECRET."""
import os
import sys

import eventlet
import eventlet.wsgi
from swift.common import utils, wsgi
from swift.common.ring import RingBuilder

folder, port, access_key, secret = sys.argv[1:]
account, user = access_key.split(":")
utils.eventlet_monkey_patch()
utils.HASH_PATH_SUFFIX = b"test"
os.makedirs(f"{folder}/disk")


class Cache(dict):
    """Does the job of memcached, which one process can do without."""

    def __bool__(self):
        return True

    def get(self, key, **_):
        return super().get(key)

    def set(self, key, value, **_):
        self[key] = value

    def delete(self, key, **_):
        self.pop(key, None)


def serve(name, listener, sections):
    path = f"{folder}/{name}.conf"
    with open(path, "w") as conf:
        conf.write(f"[DEFAULT]\nswift_dir = {folder}\ndevices = {folder}\nmount_check = false\n")
        conf.write(f"fallocate_reserve = 0\nlog_level = ERROR\n{sections}")
    options = dict(environ={"swift.cache": Cache()}, log_output=False, protocol=wsgi.SwiftHttpProtocol)
    return eventlet.spawn(eventlet.wsgi.server, listener, wsgi.loadapp(path), **options)


for name in ("account", "container", "object"):
    listener = eventlet.listen(("127.0.0.1", 0))
    ring = RingBuilder(1, 1, 0)
    ring.add_dev(dict(region=1, zone=1, weight=1, ip="127.0.0.1", port=listener.getsockname()[1], device="disk"))
    ring.rebalance()
    ring.get_ring().save(f"{folder}/{name}.ring.gz")
    serve(name, listener, f"[pipeline:main]\npipeline = server\n[app:server]\nuse = egg:swift#{name}\n")

proxy = serve("proxy", eventlet.listen(("127.0.0.1", int(port))), f"""
[pipeline:main]
pipeline = s3api tempauth slo proxy-server
[filter:s3api]
use = egg:swift#s3api
min_segment_size = 1024
max_bucket_listing = 10
[filter:slo]
use = egg:swift#slo
[filter:tempauth]
use = egg:swift#tempauth
user_{account}_{user} = {secret} .admin
[app:proxy-server]
use = egg:swift#proxy
account_autocreate = true
""")
print("ready", flush=True)
proxy.wait()
