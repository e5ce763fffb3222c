"""The commit_status module."""

import pytest

from forges.fake_forges import CI_JOB, LOSE_ANSWER, Answer


def task(forge, name, check_mode=False, **options):
    given = {**forge.options, "context": "ci", "state": "success", **options}
    return {"name": name, "bide.awx.commit_status": given, "check_mode": check_mode, "ignore_errors": True}


def states(forge):
    return [row["state"] for row in forge.history]


def test_check_mode_posts_nothing_and_a_repeat_is_unchanged(ansible, forge):
    status = {"description": "Live", "target_url": "https://example.com/1"}
    tasks = [task(forge, str(n), check, **status) for n, check in enumerate([True, False, False, True])]
    play = ansible.run([*tasks, task(forge, "reworded", description="Gone")])
    assert [(result["changed"], result["previous_state"]) for result in play.results] == [
        (True, None),
        (True, None),
        (False, "success"),
        (False, "success"),
        (True, "success"),
    ]
    assert [(row["description"], row["target_url"] or None) for row in forge.history] == [
        ("Live", "https://example.com/1"),
        ("Gone", None),
    ]


def test_each_state_arrives_as_one_that_the_forge_has(ansible, forge):
    given = ["pending", "running", "success", "failure", "error", "canceled"]
    play = ansible.run([task(forge, state, state=state, context=state) for state in given])
    if forge.name == "gitlab":
        expected = ["pending", "running", "success", "failed", "failed", "canceled"]
    else:
        expected = ["pending", "pending", "success", "failure", "error", "error"]
    assert states(forge) == [result["state"] for result in play.results] == expected


def test_text_is_made_to_fit_and_still_repeats_unchanged(ansible, forge):
    status = {"description": " 🚀 two\nlines " + "é" * 300, "context": " a&b=c/ü? ", "sha": forge.sha.upper()}
    play = ansible.run([task(forge, "first", **status), task(forge, "again", **status)])
    longest = 140 if forge.name == "github" else 255
    assert forge.statuses()["a&b=c/ü?"]["description"] == "two lines " + "é" * (longest - 11) + "…"
    assert (play["again"]["failed"], play["again"]["changed"]) == (False, False)


def test_what_cannot_be_posted_fails_and_says_why(ansible, forge):
    cases = {
        "does not accept the token": ("refused", {"token": "wrong-token-55"}),
        "the token needs": ("refused", {"token": forge.read_only_token}),
        "commit is pushed": ("not_found", {"sha": "1" * 40}),
        "check repository": ("not_found", {"repository": "acme/absent"}),
        "full commit id": ("invalid", {"sha": forge.sha[:7]}),
        "There is no token": ("invalid", {"token": ""}),
        "target_url must": ("invalid", {"target_url": "example.com"}),
    }
    play = ansible.run([task(forge, words, **options) for words, (_, options) in cases.items()])
    for words, (outcome, _) in cases.items():
        assert (play[words]["failed"], play[words]["outcome"]) == (True, outcome)
        assert words in play[words]["msg"]
    assert not forge.history
    assert "wrong-token-55" not in play.output


def test_the_token_comes_from_the_forges_own_variable(ansible, forge):
    variables = {f"{name.upper()}_TOKEN": "not-for-this-forge" for name in ("github", "gitlab", "gitea")}
    variables[f"{forge.name.upper()}_TOKEN"] = forge.token
    play = ansible.run([task(forge, "post", token="", description=f"with {forge.token}")], env=variables)
    assert states(forge) == ["success"]
    assert forge.token not in str(forge.history) + str(play["post"])


def test_only_what_may_pass_is_retried(ansible, github):
    limited = Answer(403, {"message": "You have exceeded a secondary rate limit"}, {"Retry-After": 1})
    github.post_faults = [Answer(502, "<html>"), limited, LOSE_ANSWER, Answer(422, {"errors": "Odd"})]
    play = ansible.run([task(github, "rides out"), task(github, "gives up", state="failure")])
    assert play["rides out"]["changed"]
    assert "rejected the status as invalid (HTTP 422: Odd)" in play["gives up"]["msg"]
    assert (states(github), github.posts) == (["success"], 4)


def test_the_cap_is_named_and_not_retried(ansible, github):
    github.history = [{"context": "CI", "state": "pending"}] * 1000
    result = ansible.run([task(github, "post")])["post"]
    assert (result["outcome"], github.posts) == ("refused", 1)
    assert "cap of statuses" in result["msg"]


def test_a_rate_limit_that_outlasts_the_retries_fails_at_once(ansible, github):
    github.outage = Answer(403, {"message": "API rate limit exceeded"}, {"Retry-After": 3000})
    result = ansible.run([task(github, "post")])["post"]
    assert (result["outcome"], len(github.requests)) == ("unreachable", 1)
    assert "pause of 3000 s" in result["msg"]


def test_a_status_on_a_later_page_is_found(ansible, github):
    github.history = [{"context": f"c{n}", "state": "success"} for n in range(250)]
    result = ansible.run([task(github, "post", context="C249")])["post"]
    assert (result["failed"], result["changed"]) == (False, False)


def test_gitlab_moves_an_unfinished_status_only_forward(ansible, gitlab):
    gitlab.post_faults = [Answer(409, {"message": "Another update to this commit status is in progress"})]
    steps = ["pending", "pending", "running", "running", "pending", "success"]
    play = ansible.run([task(gitlab, str(n), state=state, description=str(n)) for n, state in enumerate(steps)])
    assert [result["changed"] for result in play.results] == [True, False, True, False, False, True]
    assert (play["4"]["state"], play["4"]["failed"]) == ("running", False)
    assert "stays as it was" in play["4"]["warnings"][0]
    assert [job["status"] for job in gitlab.jobs] == ["success"]


def test_gitlab_finishes_a_status_in_the_pipeline_where_it_began(ansible, gitlab):
    request = gitlab.add_pipeline("refs/merge-requests/7/head")
    branch = gitlab.add_pipeline("main")
    ansible.run(
        [
            task(gitlab, "begin", state="running", pipeline_id=request),
            task(gitlab, "end", repository="42"),
            task(gitlab, "elsewhere", ref="main"),
        ]
    )
    assert [(job["pipeline_id"], job["status"]) for job in gitlab.jobs] == [(request, "success"), (branch, "success")]


@pytest.mark.parametrize("filters", [("name", "ref"), ("name", "ref", "pipeline_id")], ids=["17.7", "17.8"])
def test_gitlab_gives_a_second_pipeline_its_own_status(ansible, gitlab, filters):
    gitlab.filters = filters
    first, second = gitlab.add_pipeline(), gitlab.add_pipeline()
    play = ansible.run([task(gitlab, str(n), pipeline_id=id_) for n, id_ in enumerate([first, second, first])])
    assert [result["changed"] for result in play.results] == [True, True, False]
    assert [job["pipeline_id"] for job in gitlab.jobs] == [first, second]


def test_gitlab_takes_no_status_in_a_child_pipeline_and_the_advice_works(ansible, gitlab):
    parent, child = gitlab.add_pipeline(), gitlab.add_pipeline(is_child=True)
    play = ansible.run(
        [
            task(gitlab, "child", pipeline_id=child),
            task(gitlab, "parent", pipeline_id=parent),
            task(gitlab, "left out", context="other"),
        ]
    )
    assert play["child"]["outcome"] == "not_found"
    assert "not a child pipeline: give the id of its parent, or leave pipeline_id out" in play["child"]["msg"]
    assert [job["pipeline_id"] for job in gitlab.jobs] == [parent, parent]


def test_gitlab_keeps_a_description_that_is_not_replaced(ansible, gitlab):
    play = ansible.run([task(gitlab, "begin", state="running", description="Busy"), task(gitlab, "end")])
    assert gitlab.jobs[0]["description"] == "Busy"
    assert "keeps its earlier description" in play["end"]["warnings"][0]


def test_gitlabs_other_limits(ansible, gitlab):
    long_link = "https://example.com/" + "x" * 255
    play = ansible.run([task(gitlab, "link", target_url=long_link), task(gitlab, "name", context=CI_JOB)])
    assert "left out" in play["link"]["warnings"][0]
    assert "name has already been taken" in play["name"]["msg"]
    assert (states(gitlab), gitlab.posts) == (["success"], 2)


@pytest.mark.gitea
def test_gitea_finds_every_status_among_many(ansible, gitea):
    for number in range(61):
        gitea.gitea.call(
            f"repos/{gitea.repository}/statuses/{gitea.sha}", {"context": f"c{number}", "state": "success"}
        )
    play = ansible.run([task(gitea, context, context=context) for context in ("c0", "c60", "C0")])
    assert [result["changed"] for result in play.results] == [False, False, True]


@pytest.mark.gitea
def test_gitea_redirects_a_renamed_repository_and_the_post_stays_one(ansible, gitea):
    old = task(gitea, "post")
    new_name = {"name": gitea.repository.split("/")[1] + "-new"}
    gitea.repository = gitea.gitea.call(f"repos/{gitea.repository}", new_name, "PATCH")["full_name"]
    assert ansible.run([old])["post"]["changed"]
    assert states(gitea) == ["success"]
