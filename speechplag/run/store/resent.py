"""The stored responses that one which is sent again might be."""

from speechplag.run.store import Store


def ids_from(store: Store, id: str) -> list[str]:
    """This id if it is taken, and those that were numbered after it, such as "id (2)"."""
    query = """SELECT id FROM responses WHERE id = ?1
               OR (id > ?1 || ' (' AND id < ?1 || ' )' AND substr(id, length(?1) + 3) GLOB '[0-9]*)')
               ORDER BY number"""
    return store.column(query, id)
