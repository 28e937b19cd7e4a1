"""What the run already holds under an id, by which an upload or a post that is sent twice counts once."""

from dataclasses import dataclass

from speechplag.identity import id_key
from speechplag.listening import file_hash
from speechplag.records import Response
from speechplag.run.store import Store


@dataclass(frozen=True, slots=True)
class Submission:
    number: int
    status: str
    speaker: str
    form: str
    item: str
    group: str
    audio_hash: str
    transcript: str | None

    def is_by_speaker_of(self, response: Response) -> bool:
        return id_key(self.speaker) == id_key(response.speaker)

    def is_same_answer(self, response: Response) -> bool:
        content = (file_hash(response.audio) if response.audio else "", response.transcript)
        return self.is_by_speaker_of(response) and (self.audio_hash, self.transcript) == content


def submission(store: Store, id: str) -> Submission | None:
    query = """SELECT number, status, speaker, form, item, "group", audio_hash, iif(ready, text, NULL)
               FROM responses JOIN texts USING (number) WHERE id = ?"""
    row = store.db.execute(query, (id,)).fetchone()
    return Submission(*row) if row else None
