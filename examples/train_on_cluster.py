"""Continues an exported training step on a TensorFlow cluster. See docs/scaling-out.md."""

import argparse
import concurrent.futures
import json
import multiprocessing
import pathlib
import socket

import tensorflow as tf


def serve(cluster, task):
    tf.distribute.Server(cluster, job_name="worker", task_index=task).join()


def start_local_workers(count):
    """Returns their addresses. They end with this process."""
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    addresses = [f"127.0.0.1:{listener.getsockname()[1]}" for listener in listeners]
    for listener in listeners:
        listener.close()
    cluster = tf.train.ClusterSpec({"worker": addresses})
    # Forking is safe until TensorFlow has run something, and saves importing it again.
    context = multiprocessing.get_context("fork")
    for task in range(count):
        context.Process(target=serve, args=(cluster, task), daemon=True).start()
    return addresses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a SavedModel with the signature 'train'")
    parser.add_argument("batches", type=pathlib.Path, help="a JSON list of each step's inputs")
    parser.add_argument("output", help="the folder for the trained SavedModel")
    parser.add_argument("--workers", nargs="+", help="HOST:PORT of each; else two are started here")
    parser.add_argument("--at-once", type=int, default=1, help="how many steps may overlap")
    args = parser.parse_args()

    addresses = args.workers or start_local_workers(2)
    tf.config.experimental_connect_to_cluster(tf.train.ClusterSpec({"worker": addresses}))
    workers = [f"/job:worker/task:{task}/device:CPU:0" for task in range(len(addresses))]
    with tf.device(workers[0]):
        model = tf.saved_model.load(args.model)
    train = model.signatures["train"]
    specs = train.structured_input_signature[1]

    def step(numbered):
        number, batch = numbered
        with tf.device(workers[number % len(workers)]):
            inputs = {key: tf.constant(value, specs[key].dtype) for key, value in batch.items()}
            loss = train(**inputs)["loss"]
        return {"step": number, "device": loss.device, "loss": float(loss)}

    with concurrent.futures.ThreadPoolExecutor(args.at_once) as pool:
        for result in pool.map(step, enumerate(json.loads(args.batches.read_text()))):
            print(json.dumps(result))
    tf.saved_model.save(model, args.output, model.signatures)


if __name__ == "__main__":
    main()
