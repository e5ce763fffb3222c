"""`bide -e` beside `ansible-playbook -e`."""

from support.collection import run

# No two cases share a name, so that one command line can take them all. The last ones override earlier ones.
ARGUMENTS = [
    "a=1 b=true  c=",
    "d=1,2,e=3",
    "f='two  words' g=\"it's\" h=x'y z'",
    r"i=a\nb j=C:\dir k=\u00e9\x41 l='q\'s' m=\\ n=\xZZ",
    r"o\=p=q r==s",
    "t=1\nu='2\n3' \\\n v=4",
    "w=a\tx=b",
    '{"y": [1, {"z": null}], "aa": 1e3}',
    "{bb: yes, cc: 0644, dd: {ee: None}}",
    "@vars.yml",
    "",
    "a=last",
    '{"dd": {"ff": 1}}',
]
NAMES = ["a", "b", "c", "d", "f", "g", "h", "i", "j", "k", "l", "m", "n", r"o\=p", "r", "t", "u", "v", "w"]
NAMES += ["y", "aa", "bb", "cc", "dd", "gg"]


def test_both_read_the_same_variables(ansible, collection, simulate):
    sim = simulate({"job_templates": [{"name": "Deploy", "ask": ["variables"]}]})
    (ansible.directory / "vars.yml").write_text("gg: [1.10, '1.10']\n")
    flags = [word for argument in ARGUMENTS for word in ("-e", argument)]
    task = {"ansible.builtin.debug": {"msg": "{{ dict(names | zip(query('vars', *names))) }}"}}
    theirs = ansible.run([task], args=flags, vars={"names": NAMES})[0]["msg"]

    # Ansible would fill this one in, and so would the job.
    template = "{{ a | default('x y') }}{% if b %}!{% endif %}"
    flags += ["-e", f"hh={template}"]
    run(collection.bide, "job-launch", "Deploy", *flags, env=sim.environment, cwd=ansible.directory)
    [launch] = sim.writes()
    assert launch["body"]["extra_vars"] == {**theirs, "hh": template}
