"""Search each family of templates on each engine, and confirm every finding with its script.

A finding is confirmed if its script, sent to a fresh server, gets the replies that assay stored.
Finished searches are kept for this build of assay, so the same command resumes.
"""

import argparse
import hashlib
import json
import re
import shlex
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from accuracy import ASSAY, FOLDER, Result
from fixtures import arms, engines, models

# Each family has a template of llama.cpp's and, if Ollama has them, a renderer and a parser.
FAMILIES = {
    "Qwen3": ("Qwen-Qwen3-0.6B", "", ""),
    "Qwen3.5": ("Qwen3.5-4B", "qwen3.5", "qwen3.5"),
    "Qwen3-Coder": ("Qwen3-Coder", "qwen3-coder", "qwen3-coder"),
    "Gemma 4": ("google-gemma-4-31B-it", "gemma4", "gemma4"),
    "gpt-oss": ("openai-gpt-oss-120b", "", ""),
    "GLM 4.7": ("GLM-4.7-Flash", "glm-4.7", "glm-4.7"),
    "Ministral 3": ("mistralai-Ministral-3-14B-Reasoning-2512", "", ""),
    "DeepSeek V3.1": ("deepseek-ai-DeepSeek-V3.1", "deepseek3.1", "deepseek3"),
    "Kimi K2": ("Kimi-K2-Thinking", "", ""),
    "MiniMax M2": ("MiniMax-M2", "", ""),
}
# These fields differ from one request to the next.
VOLATILE = re.compile(
    r'"(id|item_id|call_id|created|created_at|completed_at|model|system_fingerprint|\w+_duration|id_slot|tokens_cached)":\s*("[^"]*"|[\d.]+)'
    r'|"(timings|usage)":\s*\{.*?\}+'
)


def mirror_of(template: str, name: str) -> Path:
    flags = ["--template", str(engines.llama_template(template))] if template else []
    return engines.made_once(
        FOLDER / "mirrors" / name, lambda path: engines.run(ASSAY, "mirror", path, *flags)
    )


def arm_for(engine: str, family: str) -> str | None:
    template, renderer, parser = FAMILIES[family]
    if engine == "mlx-lm":
        return arms.mlx(mirror_of(template, template)) if family in ("Qwen3", "Qwen3.5", "GLM 4.7") else None
    if engine != "ollama":
        return arms.llama("-np 1 -t 1", mirror_of(template, f"{template}.gguf"), engine)
    if not renderer:
        return None
    files = {"m.gguf": mirror_of("", "plain.gguf")}
    return arms.ollama(models.ollama_store(f"mirror-{renderer}", files, renderer=renderer, parser=parser))


@cache
def stored_replies(run: Path) -> dict[str, set[bytes]]:
    """Returns the compressed replies that each request body got, by its digest."""
    replies: dict[str, set[bytes]] = {}
    query = "SELECT request, zstd FROM exchanges JOIN bodies ON response = sha256"
    for request, packed in sqlite3.connect(run / "run.sqlite").execute(query):
        replies.setdefault(request, set()).add(packed)
    return replies


def comparable(reply: str) -> str:
    return "".join(VOLATILE.sub("", reply).split())


def is_confirmed(run: Path, row: Result, arm: str) -> bool:
    words = shlex.split(arm)
    mirror = run / row["data"]["mirror"]
    environment = {
        "OLLAMA_MODELS": str(mirror / "store"),
        "HOME": str(run),
        "OLLAMA_HOST": "127.0.0.1:{port}",
    }
    command = words[-2:] if words[-1] == "serve" else [*words, "--port", "{port}"]
    command += ["--slot-save-path", str(mirror)] if "llama-server" in words[0] else []
    script = run / row["reproduction"]
    with engines.serving(command, **environment) as url:
        try:
            shown = subprocess.run(["sh", script, url], capture_output=True, timeout=20, check=False).stdout
        except subprocess.TimeoutExpired:
            return "hung" in row["seen"]
    replies = re.split(r"\nHTTP \d+ in \S+ s\n", shown.decode(errors="replace"))
    bodies = [word for word in shlex.split(script.read_text().split("\n}\n", 1)[1]) if word.startswith("{")]
    for body, reply in zip(bodies, replies, strict=False):
        stored = stored_replies(run)[hashlib.sha256(body.encode()).hexdigest()]
        texts = [
            subprocess.run(["zstd", "-d"], input=packed, capture_output=True, check=True).stdout
            for packed in stored
        ]
        if comparable(reply) not in [comparable(text.decode(errors="replace")) for text in texts]:
            return False
    return len(replies) > len(bodies)


def search(engine: str, family: str, flags: list[str]) -> list[str]:
    arm = arm_for(engine, family)
    run = FOLDER / "found" / re.sub(r"\W+", "-", f"{engine} {family}").lower()
    if arm is None:
        return []
    if not run.exists():
        subprocess.run(
            [ASSAY, "check", arm, "--only", "fuzz", "--out", run, *flags], capture_output=True, check=False
        )
    result = json.loads(
        subprocess.run([ASSAY, "report", run, "--json"], capture_output=True, check=False).stdout
    )
    lines = [f"## {engine}, {family}: {run}"]
    for row in result["checks"]:
        if row["status"] == "fail":
            word = "confirmed" if is_confirmed(run, row, arm) else "NOT CONFIRMED"
            lines.append(f"- {word}: {row['id']} {row['case']} ({row['reason']}): {row['summary'][:200]}")
    print(lines[0], file=sys.stderr)
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further arguments go to assay check.")
    parser.add_argument(
        "--only", default="", metavar="PATTERN", help="search only these, such as 'ollama, Qwen'"
    )
    options, flags = parser.parse_known_args()
    cells = [
        (engine, family)
        for engine in (engines.LLAMA, engines.NEWEST, "ollama", "mlx-lm")
        for family in FAMILIES
    ]
    with ThreadPoolExecutor(2) as pool:
        wanted = [cell for cell in cells if re.search(options.only, ", ".join(cell))]
        for lines in pool.map(lambda cell: search(cell[0], cell[1], flags), wanted):
            print("".join(line + "\n" for line in lines), end="", flush=True)


if __name__ == "__main__":
    main()
