"""The manifests, the Kustomize component and the Helm chart, against a real API server with no kubelet."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml
from support import DEPLOY, load, prometheus, run, running

from harness import OK, Respite, eventually, free_port, run_respite
from harness.respite import BINARY


@pytest.fixture(scope="module")
def kubeconfig(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kubernetes")
    etcd, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    key, tokens, config = directory / "key.pem", directory / "tokens.csv", directory / "kubeconfig"
    run("openssl", "genrsa", "-out", key, 2048)
    token = os.urandom(16).hex()
    tokens.write_text(f"{token},tester,tester\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": f"{directory}/apiserver.crt"}
    contents = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    config.write_text(yaml.safe_dump(contents))

    store = ["etcd", f"--data-dir={directory}/etcd", f"--listen-peer-urls={peer}"]
    store += [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"]
    server = ["kube-apiserver", f"--etcd-servers={etcd}", f"--cert-dir={directory}"]
    server += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={port}"]
    server += [f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"]
    server += ["--service-account-issuer=test", f"--token-auth-file={tokens}"]
    # These two wait for controllers that are not running.
    server += ["--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount"]
    ready = ["kubectl", f"--kubeconfig={config}", "get", "--raw=/readyz"]
    with running(*store), running(*server):
        eventually(lambda: subprocess.run(ready, capture_output=True).returncode == 0, 100, interval=0.5)
        yield config


@pytest.fixture
def kubectl(kubeconfig):
    flags = [f"--kubeconfig={kubeconfig}", f"--cache-dir={kubeconfig.parent}/cache", "--warnings-as-errors"]
    return lambda *arguments, **options: run("kubectl", *flags, *arguments, **options)


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    """The YAML that each way of deploying gives."""
    helm = shutil.copytree(DEPLOY / "helm", tmp_path_factory.mktemp("helm") / "charts")
    run("helm", "dependency", "update", "--skip-refresh", helm / "example")
    run("helm", "lint", "--strict", helm / "respite", helm / "example")
    return {
        "plain": (DEPLOY / "kubernetes/deployment.yaml").read_text(),
        "cronjob": (DEPLOY / "kubernetes/cronjob.yaml").read_text(),
        "kustomize": run("kustomize", "build", DEPLOY / "kustomize/example"),
        "helm": run("helm", "template", "test", helm / "example"),
    }


def find(text, kind):
    [found] = [document for document in yaml.safe_load_all(text) if document["kind"] == kind]
    return found


def pod_of(text):
    if "kind: CronJob" in text:
        return find(text, "CronJob")["spec"]["jobTemplate"]["spec"]["template"]
    return find(text, "Deployment")["spec"]["template"]


def sidecar_of(text):
    return next(each for each in pod_of(text)["spec"]["initContainers"] if each["name"] == "respite")


def settings_of(text, directory):
    """The settings in a ConfigMap, with the Secret mounted in `directory`."""
    (directory / "password").write_text("secret\n")
    mounts = {mount["name"]: mount["mountPath"] for mount in sidecar_of(text)["volumeMounts"]}
    return find(text, "ConfigMap")["data"]["config.yaml"].replace(mounts["respite-secret"], str(directory))


@pytest.mark.parametrize("way", ["plain", "cronjob", "kustomize", "helm"])
def test_the_api_server_accepts(way, rendered, kubectl):
    kubectl("create", "namespace", way)
    assert "created" in kubectl("apply", "-n", way, "--validate=strict", "-f", "-", input=rendered[way])


def test_every_way_gives_the_same_sidecar(rendered):
    sidecars = [{**sidecar_of(text), "image": None} for text in rendered.values()]
    assert sidecars == [sidecars[0]] * len(rendered)


def test_the_sidecar_meets_the_restricted_pod_security_standard(rendered, kubectl):
    kubectl("create", "namespace", "restricted")
    kubectl("label", "namespace", "restricted", "pod-security.kubernetes.io/enforce=restricted")
    spec = {**pod_of(rendered["cronjob"])["spec"], "initContainers": [sidecar_of(rendered["cronjob"])]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "seed"}, "spec": spec}
    assert "created" in kubectl("create", "-n", "restricted", "-f", "-", input=json.dumps(pod))


def test_the_component_goes_first_and_only_where_it_is_asked(tmp_path):
    example = shutil.copytree(DEPLOY / "kustomize", tmp_path / "kustomize") / "example"
    asked, other = load("kustomize/example/deployment.yaml"), load("kustomize/example/deployment.yaml")
    asked["kind"], other["metadata"] = "StatefulSet", {"name": "other"}
    asked["spec"]["template"]["spec"]["initContainers"] = [{"name": "migrate", "image": "shop"}]
    (example / "deployment.yaml").write_text(yaml.safe_dump_all([asked, other]))
    text = run("kustomize", "build", example)
    containers = find(text, "StatefulSet")["spec"]["template"]["spec"]["initContainers"]
    assert [each["name"] for each in containers] == ["respite", "migrate"]
    assert find(text, "Deployment") == other


@pytest.mark.parametrize("pod_ip", ["10.0.0.5", "fd00::5"])
@pytest.mark.parametrize("way", ["plain", "kustomize", "helm"])
def test_the_settings_pass_check_and_fit_the_memory_limit(way, pod_ip, rendered, tmp_path):
    sidecar, config = sidecar_of(rendered[way]), tmp_path / "config.yaml"
    config.write_text(settings_of(rendered[way], tmp_path))
    variables = {each["name"]: each.get("value", "").replace("$(POD_IP)", pod_ip) for each in sidecar["env"]}
    result = run_respite("check", variables={**variables, "RESPITE_CONFIG": str(config)})
    assert result.returncode == 0 and pod_ip in result.output, result.output
    worst_case = float(re.search(r"memory\D*([\d.]+) ?MiB", result.output, re.IGNORECASE)[1])
    assert worst_case <= int(sidecar["resources"]["limits"]["memory"].removesuffix("Mi"))


def test_the_compose_settings_pass_check(tmp_path):
    (tmp_path / "redis").write_text("secret")
    text = (DEPLOY / "compose/respite/config.yaml").read_text()
    (tmp_path / "config.yaml").write_text(text.replace("/run/secrets", str(tmp_path)))
    assert run_respite("check", "--config", tmp_path / "config.yaml").returncode == 0


def test_the_cronjobs_command_replaces_the_key(rendered, start_redis, cleanup, tmp_path):
    redis = start_redis(password="secret")
    settings = yaml.safe_load(settings_of(rendered["plain"], tmp_path))
    settings["upstream"]["url"] = redis.url
    respite = cleanup(Respite(settings))
    respite.start()
    assert redis.client()("SET", "prod:ranking:global", "old", "EX", 60) == OK
    (tmp_path / "value").write_text("new")
    [seed] = pod_of(rendered["cronjob"])["spec"]["containers"]
    variables = {"PATH": f"{BINARY.parent}:{os.defpath}", "RESPITE_CONFIG": str(respite.config_file)}
    run(*(word.replace("/work", str(tmp_path)) for word in seed["command"]), env=variables)
    value, ttl = redis.client().pipeline("GET prod:ranking:global", "TTL prod:ranking:global")
    assert value == b"new" and ttl > 900


def test_prometheus_finds_the_sidecar_as_the_podmonitor_says(
    rendered, kubectl, kubeconfig, respite, tmp_path
):
    """The pod is a record that points at a Respite on loopback. The test stands in for the Operator."""
    pod = {"apiVersion": "v1", "kind": "Pod", **pod_of(rendered["plain"])}
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "my-shop-5d4f8b", "uid": "1"}
    pod["metadata"].update(name="my-shop-5d4f8b-x", ownerReferences=[{**owner, "controller": True}])
    pod["spec"]["initContainers"][0]["ports"][0]["containerPort"] = respite.admin_port
    kubectl("create", "-f", "-", input=json.dumps(pod))
    status = json.dumps({"status": {"podIP": "127.0.0.1", "podIPs": [{"ip": "127.0.0.1"}]}})
    kubectl("patch", "pod", pod["metadata"]["name"], "--subresource=status", "--patch", status)

    monitor = load("kubernetes/podmonitor.yaml")["spec"]
    [endpoint] = monitor["podMetricsEndpoints"]
    wanted = {f"label_{name}": value for name, value in monitor["selector"]["matchLabels"].items()}
    rules = [
        {"action": "keep", "source_labels": [f"__meta_kubernetes_pod_{name}"], "regex": value}
        for name, value in {**wanted, "container_port_name": endpoint["port"]}.items()
    ]
    rules += [
        {name.replace("Label", "_label"): value for name, value in rule.items()}
        for rule in endpoint["relabelings"]
    ]
    discovery = [{"role": "pod", "kubeconfig_file": str(kubeconfig)}]
    scrape = {"job_name": "podmonitor", "kubernetes_sd_configs": discovery, "relabel_configs": rules}
    # Not /usr/bin/prometheus: Debian builds it without Kubernetes discovery.
    with prometheus("prometheus", tmp_path, scrape) as query:
        [series] = eventually(lambda: query("respite_upstream_up"), timeout=60, interval=0.2)
    assert series["metric"]["job"] == "my-shop"
