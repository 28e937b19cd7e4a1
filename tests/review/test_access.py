import re

import pytest

from speechplag.cli import main
from speechplag.review import security
from speechplag.review.routes import routers
from speechplag.run.store import accounts
from speechplag.run.store.accounts import Role
from tests.review.conftest import serving
from tests.review.exam import BROKEN, RECITED, ROWS, hidden_fields


def addresses():
    for router in routers():
        for route in router.routes:
            for method in route.methods:
                yield method, re.sub(r"\{.*?\}", "1", route.path)


def test_nothing_is_served_without_signing_in(still):
    stranger = still.stranger()
    for method, path in set(addresses()) - {("GET", "/enter"), ("GET", "/sign-in"), ("POST", "/sign-in")}:
        answer = stranger.request(method, path, follow_redirects=False)
        assert answer.status_code == 401 or answer.headers["location"].startswith("/sign-in?"), path


def test_a_wrong_link_lets_nobody_in(still):
    stranger = still.stranger()
    for token in ("", "guess", "é"):
        assert stranger.get("/enter", params={"token": token}).status_code == 403
    assert stranger.get("/").url.path == "/sign-in"


def test_a_rater_cannot_do_what_supervisors_do(still):
    rater = still.signed_in("limited")
    # A new address is for supervisors unless it is named here.
    own = r"/(|next|enter|sign-in|sign-out|signed-in|password|api/.*|clusters(/1)?)"
    rating = r"/responses/1(/decisions|/audio.wav|/waveform.svg)?"
    closed = [(method, path) for method, path in addresses() if not re.fullmatch(f"{own}|{rating}", path)]
    assert len(closed) > 20
    for method, path in closed:
        assert (rater.submit(path) if method == "POST" else rater.get(path)).status_code == 403, path


def test_a_key_opens_only_the_api_and_a_session_only_the_pages(still):
    platform, path = still.platform(), f"/api/responses/{ROWS[0][0]}"
    assert platform.get(path).status_code == 200
    assert platform.get("/responses/1").url.path == "/sign-in"
    owner = still.owner()
    assert owner.get(path).status_code == 401
    (session,) = owner.cookies.values()
    assert owner.get(path, headers={"Authorization": f"Bearer {session}"}).status_code == 401


def test_forged_posts_are_refused(site):
    owner = site.owner()
    form = hidden_fields(owner.get("/responses/1")) | {"verdict": "plagiarized"}
    others_token = hidden_fields(site.signed_in("other").get("/"))["token"]
    for fields, headers in [
        (form | {"token": ""}, {}),
        (form | {"token": others_token}, {}),
        (form, {"Origin": "http://elsewhere.invalid"}),
        (form, {"Origin": "null"}),
        (form, {"Sec-Fetch-Site": "same-site"}),
    ]:
        assert owner.post("/responses/1/decisions", data=fields, headers=headers).status_code == 403
    assert site.store.value("SELECT count(*) FROM decisions") == 0
    assert owner.post("/responses/1/decisions", data=form, headers={"Origin": site.origin}).status_code == 200


def test_bodies_are_limited_even_when_their_length_is_not_declared(still):
    owner, large = still.owner(), b"x" * (security.LARGEST_OTHER_BODY + 1)
    assert "limit of 1 MB" in owner.post("/next", content=large).text
    kind = {"Content-Type": "application/x-www-form-urlencoded"}
    assert owner.post("/next", content=iter([b"a=", large]), headers=kind).status_code == 413


def test_raters_see_no_name_or_group_unless_a_supervisor_allows_it(site):
    rater = site.signed_in("rater")
    paths = ["/?status=all", "/clusters", *(f"/responses/{number}" for number in range(1, len(ROWS) + 1))]
    paths += [f"/clusters/{id}" for id in site.store.column("SELECT id FROM clusters")]
    for path in paths:
        page = rater.get(path)
        assert page.status_code == 200
        assert not re.search("quux|plugh", page.text + str(page.headers), re.IGNORECASE), path
    assert "Quux" not in rater.get(f"/responses/{BROKEN}/audio.wav").text
    assert rater.listed(status="all", search="Quuxley") == []
    site.owner().submit("/rules", show_names="on")
    assert "Plugh" in rater.get(f"/responses/{RECITED}").text
    assert rater.listed(status="all", search="Quuxley") == [RECITED]


def test_raters_are_not_told_the_name_of_the_class(folder):
    with serving(folder, class_name="Plugh 9B") as site:
        rater = site.signed_in("rater")
        assert "Plugh" in site.owner().get("/").text
        assert "Plugh" not in rater.get("/").text + rater.get("/signed-in").text


def test_an_account_from_the_command_line_signs_in_until_it_is_removed(site, capsys):
    assert main(["accounts", "add", str(site.folder), "Rater One"]) == 0
    password = capsys.readouterr().out.split()[-1]
    assert main(["accounts", "add", str(site.folder), "lms", "--role", "platform"]) == 0
    key = capsys.readouterr().out.split()[-1]
    visitor = site.stranger()
    assert visitor.post("/sign-in", data={"name": "Rater One", "password": key}).status_code == 401
    fields = {"name": "rater one ", "password": password, "then": "//elsewhere.invalid"}
    assert visitor.post("/sign-in", data=fields, follow_redirects=False).headers["location"] == "/"
    assert visitor.get("/").url.path == "/"
    stored = b"".join(path.read_bytes() for path in site.folder.glob("run.sqlite*"))
    assert not any(secret.encode() in stored for secret in (password, key, *visitor.cookies.values()))

    assert main(["accounts", "remove", str(site.folder), "RATER ONE"]) == 0
    assert visitor.get("/").url.path == "/sign-in"
    assert visitor.post("/sign-in", data=fields).status_code == 401
    main(["accounts", "list", str(site.folder)])
    assert re.search(r"platform +lms\nremoved +Rater One", capsys.readouterr().out)


def test_a_new_key_ends_the_old_one(site):
    platform = site.platform()
    key = accounts.reset(site.store, "platform")
    assert platform.get("/api/responses/none").status_code == 401
    assert platform.get("/api/responses/none", headers={"Authorization": f"Bearer {key}"}).status_code == 404


@pytest.mark.parametrize("name", ["Owner", "", "two\nlines", "x" * 65])
def test_unusable_names_are_refused(folder, name, capsys):
    assert main(["accounts", "add", str(folder), name]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_sessions_end_at_sign_out_and_in_time(site):
    first, second = site.signed_in("first"), site.signed_in("second")
    kept = dict(first.cookies)
    first.submit("/sign-out")
    assert site.stranger(cookies=kept).get("/").url.path == "/sign-in"
    assert second.get("/").url.path == "/"
    site.store.db.execute("UPDATE tokens SET expires = expires - ?", (accounts.SESSION_SECONDS,))
    assert second.get("/").url.path == "/sign-in"


def test_guessing_passwords_is_stopped(site):
    password, visitor = accounts.add(site.store, "rater", Role.RATER), site.stranger()
    tries = [visitor.post("/sign-in", data={"name": "rater", "password": "guess"}) for _ in range(11)]
    assert [answer.status_code for answer in tries] == [401] * 10 + [429]
    assert visitor.post("/sign-in", data={"name": "rater", "password": password}).status_code == 429


def test_serve_refuses_what_is_unsafe_or_mistaken(still, tmp_path, capsys):
    (tmp_path / "answer.mp3").touch()
    for arguments, cause in [
        ([still.folder, "--host", "0.0.0.0"], "unencrypted"),
        ([tmp_path], "is not a run"),
        ([tmp_path / "new", "--port", still.port], "cannot listen"),
        ([tmp_path / "new", "--certificate", tmp_path / "answer.mp3"], "certificate"),
    ]:
        assert main(["serve", *map(str, arguments)]) == 2
        assert cause in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
