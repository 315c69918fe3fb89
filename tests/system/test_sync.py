"""`percept sync`, behind etc/haproxy.cfg."""

from daemon import ok, refused
from stores import contents, documents, furnish, percept, percept_fails
from test_replicas import cluster  # noqa: F401


def names(daemon, kind):
    return [item["name"] for item in ok(daemon.get(f"/v1/{kind}"))[kind]]


def test_what_one_node_stores_reaches_the_others(cluster, sample):  # noqa: F811
    proxy, nodes = cluster
    a, b = nodes.values()
    furnish(a, 0), furnish(b, 1)
    source, maps = contents(a), contents(b)["maps"]
    assert "b: stored 6, and kept 2 more" in percept("sync", "a", "--url", proxy.url)
    assert names(b, "cameras") == ["only-0", "only-1", "wrist"]
    assert ok(b.get("/v1/cameras/wrist")) == ok(a.get("/v1/cameras/wrist"))
    frame = {"depth": sample["depth"], "camera": "only-0", "object": "block"}
    assert ok(b.post_frame("/v1/poses", **frame))["poses"][0]["score"] > 0.9
    assert "b: stored 6, deleted 2" in percept("sync", "a", "--url", proxy.url, "--delete")
    assert documents(b) == documents(a)
    assert (contents(a), contents(b)["maps"]) == (source, maps)


def test_its_failures_name_their_cause(cluster):  # noqa: F811
    proxy, nodes = cluster
    assert "the proxy has: a, b" in percept_fails("sync", "A", "--url", proxy.url)
    assert "lists no nodes" in percept_fails("sync", "a", "--url", nodes["a"].url)
    refused(proxy.get("/v1/backup"), 409, "/nodes/a/")
    refused(nodes["a"].put("/v1/state", data=b"no database" * 100), 400, "not a sound state file")
    nodes["b"].process.kill()
    nodes["b"].process.wait()
    assert "can take it: b" in percept_fails("sync", "a", "--url", proxy.url)
