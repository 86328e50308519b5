"""Beam's worker pool, on one address. Each node of a real cluster has its own `localhost`, but these share one."""

import sys

import grpc._server
from apache_beam.runners.worker import worker_pool_main

listen = grpc._server._Server.add_insecure_port
grpc._server._Server.add_insecure_port = lambda server, address: listen(server, address.replace("[::]", sys.argv[1]))
worker_pool_main.main([f"--service_port={sys.argv[2]}"])
