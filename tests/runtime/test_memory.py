import pytest

from covey.runtime.memory import available_memory

MACHINE = {"proc/meminfo": "MemTotal: 9000 kB\nMemAvailable: 8000 kB\nHugePages_Total: 0\n"}


def _version_2(folder, limit, usage, cached=0):
    return {
        f"sys/fs/cgroup/{folder}/memory.max": f"{limit}\n",
        f"sys/fs/cgroup/{folder}/memory.current": f"{usage}\n",
        f"sys/fs/cgroup/{folder}/memory.stat": f"anon 1\ninactive_file {cached}\n",
    }


SYSTEMS = {
    "no groups": ({}, 8000 * 1024),
    "no limit": ({"proc/self/cgroup": "0::/\n", **_version_2(".", "max", 5)}, 8000 * 1024),
    "a container": ({"proc/self/cgroup": "0::/\n", **_version_2(".", 900, 500, cached=50)}, 450),
    "a tighter parent": (
        {"proc/self/cgroup": "0::/a/b\n", **_version_2("a/b", 900, 5), **_version_2("a", 99, 9)},
        90,
    ),
    "over the limit": ({"proc/self/cgroup": "0::/\n", **_version_2(".", 5, 9)}, 0),
    "version 1, seen from inside": (
        {
            "proc/self/cgroup": "5:cpu:/\n4:memory:/docker/1f\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "700\n",
            "sys/fs/cgroup/memory/memory.usage_in_bytes": "300\n",
            "sys/fs/cgroup/memory/memory.stat": "total_inactive_file 20\ntotal_active_file 3\n",
        },
        423,
    ),
}


@pytest.mark.parametrize(("files", "expected"), SYSTEMS.values(), ids=SYSTEMS)
def test_the_tightest_limit_decides(tmp_path, files, expected):
    for name, text in (MACHINE | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert available_memory(tmp_path) == expected


def test_a_system_without_these_files_has_memory_too(tmp_path):
    assert available_memory(tmp_path) > 1 << 26
