"""The same upload from curl and from Node. The other tests use requests, and test_dashboard.py a browser."""

import json
import subprocess

import pytest

from daemon import KINECT, SAMPLES, ok

FROM_NODE = """
const [url, intrinsics] = process.argv.slice(1), form = new FormData();
for (const [part, name] of [["image", "table.jpg"], ["depth", "table-depth.png"]])
    form.append(part, new Blob([require("fs").readFileSync(name)]), `my "${name}" é`);
form.append("intrinsics", intrinsics.split(","));
form.append("depth_scale", 1e-3);
fetch(url, {method: "POST", body: form}).then(reply => reply.text()).then(console.log);
"""
CURL = ["curl", "-sS", "--noproxy", "*", "-Fimage=@table.jpg", "-Fdepth=<table-depth.png", "-Fdepth_scale=0.001"]
COMMANDS = {
    "node": lambda url: ["node", "--no-warnings", "-e", FROM_NODE, url, KINECT],
    "curl": lambda url: [*CURL, f"-Fintrinsics={KINECT}", url],
    "curl, chunked": lambda url: [*CURL, "-HTransfer-Encoding: chunked", f"{url}?intrinsics={KINECT}"],
    "curl, waiting": lambda url: [*CURL, "-HExpect: 100-continue", f"{url}?intrinsics={KINECT}"],
}


@pytest.mark.parametrize("client", COMMANDS)
def test_every_client_gets_the_same_answer(server, sample, client):
    printed = subprocess.check_output(COMMANDS[client](server.url + "/v1/grasps"), cwd=SAMPLES, timeout=120)
    assert json.loads(printed).get("grasps") == ok(server.grasps(**sample))["grasps"], printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_json_from_a_windows_editor(server, encoding):
    text = (SAMPLES / "table-camera.json").read_text()
    edited = json.dumps(json.loads(text), indent=2).replace("\n", "\r\n") + "\r\n"
    expected = server.put("/v1/cameras/edited", data=text).json()
    assert ok(server.put("/v1/cameras/edited", data=edited.encode(encoding))) == expected
