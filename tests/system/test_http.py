"""Routing, forms, access rules and the OpenAPI document."""

import json
import re

import openapi_spec_validator
import pytest

from daemon import ROOT, Daemon, api_document, ok, refused

TOKEN = "a-long-enough-token"
PAGE = "https://hmi.example"


def test_health_and_models(server):
    assert ok(server.get("/healthz")) == ok(server.get("/readyz")) == {"status": "ok"}
    assert server.request("HEAD", "/healthz").status_code == 200
    models = {model["name"]: model for model in ok(server.get("/v1/models"))["models"]}
    assert models["grasp-resnet"]["default"]
    assert models["grasp-double-attention"]["loaded"]
    assert not models["grasp-double-attention"]["default"]


def test_the_fastest_kernels_are_the_default(server):
    with open("/proc/cpuinfo") as facts:
        flags = set(facts.read().split())
    needs = {
        "avx512-vnni": "avx512_vnni",
        "avx512": "avx512bw",
        "avx2-vnni": "avx_vnni",
        "avx2": "avx2",
        "arm-dot": "asimddp",
    }
    fastest = next((name for name, flag in needs.items() if flag in flags), "float32")
    assert ok(server.get("/v1/models"))["kernels"] == fastest


def test_unknown_routes_and_methods(server):
    refused(server.get("/v1/grasp"), 404, "openapi.json")
    response = server.get("/v1/grasps")
    refused(response, 405, "POST")
    assert response.headers["Allow"] == "POST"
    assert response.headers.get("Connection") != "close"
    refused(server.get("/healthz?verbose=1"), 400, "verbose")
    refused(server.get("/v1/cameras/a%00b"), 400, "name")
    refused(server.request("POST", "/v1/grasps"), 400, "nothing was posted")
    refused(server.request("POST", "/v1/grasps", data=b"x", headers={"Content-Encoding": "gzip"}), 400, "uncompressed")


def form(server, body, content_type="multipart/form-data; boundary=B"):
    return server.request("POST", "/v1/grasps", data=body, headers={"Content-Type": content_type})


def test_forms_as_various_clients_write_them(server, sample):
    def part(disposition):
        return b"--B\r\n" + disposition + b"\r\n\r\n" + sample["image"] + b"\r\n"

    usual = part(b'Content-Disposition: form-data; name="image"')
    expected = ok(form(server, usual + b"--B--\r\n"))["grasps"]
    unusual = part(b'content-type: x/y\r\ncontent-disposition: form-data; filename="a; name=depth"; name=image')
    assert ok(form(server, b"preamble\r\n" + unusual + b"--B--"))["grasps"] == expected
    assert ok(form(server, usual + b"--B--", 'Multipart/Form-Data; boundary="B"; charset=utf-8'))["grasps"] == expected
    refused(form(server, usual), 400, "cut short")
    refused(form(server, usual + usual + b"--B--"), 400, "image", "too many")
    refused(form(server, usual + b"--B--", "multipart/form-data"), 400, "boundary")
    refused(form(server, part(b"Content-Type: x/y") + b"--B--"), 400, "Content-Disposition")
    refused(form(server, b"nothing like a form"), 400, "boundary")


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "127.0.0.1:8470", "[::1]:8470"])
def test_loopback_hosts_are_served(server, host):
    ok(server.get("/v1/models", headers={"Host": host, "Origin": f"http://{host}"}))


@pytest.mark.parametrize(
    "host", ["site.example", "localhost.site.example", "127.0.0.1.site.example:80", "localhost:80@x", "["]
)
def test_a_foreign_host_is_forbidden(server, host):
    refused(server.get("/v1/models", headers={"Host": host}), 403, "Host")


@pytest.mark.parametrize("origin", [PAGE, "null", "http://127.0.0.1:1"])
def test_a_foreign_origin_is_forbidden(server, origin):
    response = server.request("POST", "/v1/grasps", data=b"x", headers={"Origin": origin})
    refused(response, 403, "Origin")
    assert "Access-Control-Allow-Origin" not in response.headers


@pytest.mark.parametrize("flags", [[], ["--token", TOKEN]])
def test_a_listed_origin_may_call_and_read_errors(tmp_path, flags):
    with Daemon(tmp_path, "--allowed-origins", f"http://a.example:81, {PAGE}", *flags) as daemon:
        preflight = daemon.request(
            "OPTIONS", "/v1/grasps", headers={"Origin": PAGE, "Access-Control-Request-Method": "POST"}
        )
        assert preflight.status_code == 204
        assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
        error = daemon.request("POST", "/v1/grasps", headers={"Origin": PAGE})
        assert error.status_code == (401 if flags else 400)
        assert error.headers["Access-Control-Allow-Origin"] == preflight.headers["Access-Control-Allow-Origin"] == PAGE
        unlisted = daemon.request("OPTIONS", "/v1/grasps", headers={"Origin": PAGE + ".other.example"})
        assert unlisted.status_code in (401, 403)
        assert "Access-Control-Allow-Origin" not in unlisted.headers


def test_a_token_guards_everything_but_the_probes(tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\r\n")
    with Daemon(tmp_path, "--token-file", tmp_path / "token") as daemon:
        for given in [None, "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}{TOKEN}", f"Basic {TOKEN}"]:
            for path in ("/v1/models", "/openapi.json", "/absent"):
                response = daemon.get(path, headers={"Authorization": given})
                refused(response, 401)
                assert response.headers["WWW-Authenticate"] == "Bearer"
        ok(daemon.get("/v1/models", headers={"Authorization": f"bearer {TOKEN}", "Host": "cell-7.example"}))
        ok(daemon.get("/healthz"))
        ok(daemon.get("/readyz"))
        assert TOKEN not in daemon.log


def test_the_openapi_document_is_valid(server):
    openapi_spec_validator.validate(ok(server.get("/openapi.json")))


def test_the_manual_names_every_route_and_option(server):
    manual = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    for path, operations in ok(server.get("/openapi.json"))["paths"].items():
        assert path in manual
        for operation in operations.values():
            assert all(
                f"`{option['name']}`" in manual for option in operation["parameters"] if option["in"] == "query"
            ), path


def test_each_schema_and_operation_has_a_name_of_its_own():
    def without_repeats(pairs):
        assert len(dict(pairs)) == len(pairs), [name for name, _ in pairs]
        return dict(pairs)

    document = json.loads(api_document(), object_pairs_hook=without_repeats)
    schemas = document["components"]["schemas"].keys()
    for path in (ROOT / "src").rglob("*.schemas.json"):
        assert json.loads(path.read_text()).keys() <= schemas, f"{path} is not compiled in"
    assert set(re.findall(r'"#/components/schemas/(\w+)"', api_document())) == schemas
    operations = [operation["operationId"] for item in document["paths"].values() for operation in item.values()]
    assert len(set(operations)) == len(operations)
