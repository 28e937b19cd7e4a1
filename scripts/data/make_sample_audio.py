"""Makes sample_audio/: twelve synthetic exam answers, with their table, a bank and the prompts.

python -m scripts.data.make_sample_audio [--out sample_audio]
"""

import argparse
import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scripts.data.synthetic_speech import RATE, Manner, Speaker, save_mp3, speak

ITEMS = {
    "place": """Describe a place in your town or city where you like to spend your free time. Say where it
        is, what you do there, and explain why it is important to you.""",
    "study": """Some students prefer to study for an important examination alone, while others believe that
        working in a group with their classmates leads to better results. Which do you prefer, and why? Use
        specific reasons and examples to support your answer.""",
    "skill": """Talk about a practical skill that you learned outside school. Say who taught you, what was
        difficult about it, and how you use it today.""",
}

SOURCES = {
    "riverside-library": """The place I would like to describe is the old riverside library, a hidden gem
        tucked away behind the central market. It was originally a cotton warehouse, and the architects have
        preserved its red brick walls and enormous arched windows. Whenever I need to escape the hustle and
        bustle of daily life, I climb the spiral staircase to the top floor and curl up in a leather armchair
        with a detective novel. From there I can watch fishing boats drifting slowly towards the harbour. What
        makes it truly special is that my late grandfather used to read to me there every Saturday morning, so
        each visit brings back a flood of precious childhood memories.""",
    "botanical-garden": """Without a doubt, my favourite retreat is the botanical garden on the northern
        outskirts of the city. It covers about forty hectares and boasts a dazzling collection of tropical
        plants. I usually set off at the crack of dawn, when the lawns are still sparkling with dew and the
        only sound is the chirping of sparrows. After a leisurely stroll around the lotus pond, I sit in a
        bamboo pavilion and sketch the orchids in my notebook. Being surrounded by greenery allows me to
        recharge my batteries and put my worries into perspective, and I always return home with a spring in
        my step.""",
    "studying-alone": """From my perspective, studying alone is far more productive, and I have two compelling
        reasons. To begin with, solitude lets me tailor the schedule to my own weaknesses. For instance, last
        semester I devoted three entire evenings to organic chemistry equations, which would have bored my
        classmates to tears. Furthermore, study groups have a notorious tendency to degenerate into gossip
        sessions. My roommate once joined a revision club that spent more time ordering pizza than opening
        textbooks, and she consequently failed her statistics midterm. In a nutshell, flexibility and freedom
        from distraction make independent study the wiser choice for any ambitious student.""",
    "studying-together": """As the saying goes, two heads are better than one, so I am firmly in favour of
        group study. First and foremost, explaining a concept aloud exposes gaps in your understanding that
        silent reading conceals. When I tried to teach supply and demand curves to my lab partner, I
        discovered that I had merely memorized the diagrams. Secondly, companions keep procrastination at bay.
        It is tempting to hit the snooze button on a freezing winter morning, but not when four friends are
        waiting in the cafeteria with flashcards. Thanks to this mutual accountability, every member of our
        team passed the economics final with flying colours.""",
    "baking-bread": """A skill that I am particularly proud of is baking traditional bread. I picked it up
        during a long summer vacation from my aunt, who runs a tiny bakery in a mountain village. Initially it
        was an uphill struggle, because my dough was either as sticky as glue or as hard as a brick. She
        patiently demonstrated how to knead with the heel of my hand, and how to tap the crust and listen for
        a hollow sound. After countless burnt loaves, I finally got the hang of it. Nowadays I bake for my
        neighbours every Sunday, and the aroma drifting down the corridor never fails to put a smile on their
        faces.""",
    "repairing-bicycles": """I would like to talk about repairing bicycles, which I learned from a retired
        mechanic who lived across the street. His garage was crammed with rusty frames, spare pedals and jars
        of tiny screws. The trickiest part was straightening a buckled wheel, since tightening one spoke too
        far throws the whole rim out of balance. He taught me to work a quarter of a turn at a time and to
        trust my ears as much as my eyes. This ability has saved me a small fortune, and I now volunteer at a
        charity that restores abandoned bikes for refugee families.""",
}

FLUENT = Manner(slowness=1.08, pause=0.45, liveliness=0.5)
THINKING = Manner(slowness=1.1, pause=0.6, liveliness=0.7)


@dataclass(frozen=True)
class Answer:
    item: str
    kind: str
    speaker: Speaker
    manner: Manner
    text: str
    source: str = ""


# Manner does not follow the label: a fluent honest answer and a hesitant recitation are both here.
ANSWERS = [
    Answer("place", "honest", Speaker("john"), THINKING, """Okay, so, the place I go most is probably the
        swimming pool near my apartment. It's not very beautiful, actually... it's kind of old, and the
        showers are always cold. But it's cheap, and it's open until ten, so I can go after work. I sit at a
        computer all day and my back hurts, so the doctor told me to swim. At first I hated it. Um... now I go
        maybe three times a week. I know some of the other people, and sometimes we get noodles afterwards.
        And I think it's important for me because... well, it's the only hour when nobody can call me."""),
    Answer("place", "recited", Speaker("ljspeech"), FLUENT, SOURCES["riverside-library"],
        "riverside-library"),
    Answer("study", "honest", Speaker("cori"), FLUENT, """I prefer studying alone, mostly because I'm quite
        slow and I get embarrassed when everyone else has finished the page. I like to walk around my room and
        say things out loud, and you can't really do that with other people there. Also, I live about an hour
        from the university, so meeting up means two buses, and by the time I arrive I'm already tired. I did
        try a group for my nursing exam last year. They were lovely people, but we all had different
        questions, and I came home more nervous than before. So now I work by myself, and if I'm really stuck,
        I just send a message to my sister."""),
    Answer("skill", "partly recited", Speaker("john", 1.08, 28), THINKING, """Um, I think I will say cooking,
        or, more exactly, making bread. My mother showed me when I was about fifteen. Initially it was an
        uphill struggle, because my dough was either as sticky as glue or as hard as a brick. She patiently
        demonstrated how to knead with the heel of my hand, and how to tap the crust and listen for a hollow
        sound. So... yes, that was the hard part. Now I live in a dormitory and we don't have a good oven, so
        I don't do it so much. But when I go home for the holidays, my little brother always asks me for
        it.""", "baking-bread"),
    Answer("study", "honest, quotes the prompt", Speaker("ljspeech", 0.92, 30), THINKING, """So, some students
        prefer to study for an important examination alone, while others believe that working in a group with
        their classmates leads to better results. Which do I prefer, and why? Well... for me it depends on the
        subject. If it's history, I only have to remember things, so I stay at home. But with maths I often
        don't know why my answer is wrong, and a friend can see it in one minute. Last month we had a big
        test, and three of us met at my house... and it really helped. So I would choose the group, but a
        small one."""),
    Answer("study", "misremembered", Speaker("cori", 0.93, 30), THINKING, """In my perspective, studying alone
        is much more productive, and I have two reasons. To begin with, it lets me tailor my timetable to my
        own weaknesses. For example, last term I devoted three whole evenings to... to organic chemistry,
        which would have bored my friends to tears. And also, study groups have a tendency to, um... turn into
        gossip sessions. My roommate joined a club once that spent more time ordering pizza than opening
        books, and so she failed her statistics exam. So, in a nutshell, flexibility and no distraction make
        independent study the better choice for... for a student.""", "studying-alone"),
    Answer("skill", "honest", Speaker("john", 0.93, 25), THINKING, """I learned to drive from my older cousin,
        on my uncle's farm. I was seventeen, and we used a very old truck, because nobody cared if I hit
        something. The most difficult thing was starting on a hill. The engine stopped again and again... and
        my cousin was laughing so much that he couldn't explain anything. It took me, um... maybe two weeks.
        Parking was also a problem, and to be honest it still is. Today I drive almost every day. I take my
        daughter to school, and at the weekend I do some deliveries to get a bit of extra money."""),
    Answer("study", "recited", Speaker("john", 1.03, 30), FLUENT, SOURCES["studying-together"],
        "studying-together"),
    Answer("place", "honest", Speaker("ljspeech", 1.07, 28), FLUENT, """I would like to describe the public
        library in my town. It's next to the train station, on the second floor of a shopping centre, which is
        a little strange. I started going there because our flat is small and my brothers are very noisy. I
        don't borrow many books, actually. Usually I do my homework, or I watch videos with my headphones,
        because the internet is faster than at home. On Thursdays there's a free English conversation class,
        and that's where I met my best friend. It's important to me because it's warm, it's quiet, and you can
        stay all afternoon without buying anything."""),
    Answer("skill", "recited", Speaker("cori", 1.05, 32), THINKING, SOURCES["repairing-bicycles"],
        "repairing-bicycles"),
    Answer("skill", "scripted", Speaker("ljspeech", 0.97, 32), FLUENT, """One skill that has profoundly
        enriched my life is the art of gardening, which I acquired under the gentle guidance of my
        grandmother. Her modest courtyard was a vibrant tapestry of herbs and blossoms, offering a serene
        escape from the demands of everyday life. Initially, the greatest challenge lay in cultivating
        patience, as each delicate seedling required consistent care and meticulous attention. Over time,
        however, I gained a deeper appreciation for the subtle rhythms of nature. Today, my balcony serves as
        a tranquil sanctuary, providing both fresh ingredients and a lasting sense of accomplishment.
        Ultimately, this rewarding pursuit has not only nurtured my creativity but also fostered a meaningful
        connection to my heritage."""),
    Answer("skill", "honest", Speaker("cori", 0.97, 30), FLUENT, """I'd say sewing, which I picked up from a
        flatmate in my first year at university. She'd worked in a theatre, doing the costumes, and she
        couldn't bear watching me throw out a coat just because the zip had gone. Threading the machine was
        easy enough, but I could never keep a seam straight, and I must have unpicked the same pair of
        trousers five or six times before she let me wear them. I wouldn't claim to be good even now. Still, I
        take up my own hems, and last month I made curtains for the kitchen, which are only slightly different
        lengths, so I'm fairly pleased with that."""),
]  # fmt: skip


def write_csv(path: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    """Plain UTF-8 with no byte order mark, since these are files to read and copy from in any program."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split())
        writer.writerows([" ".join(str(cell).split()) for cell in row] for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "sample_audio")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    rows = []
    for number, answer in enumerate(ANSWERS, 1):
        id = f"answer{number:02}"
        text = " ".join(answer.text.split())
        samples = speak(text, answer.speaker, answer.manner, np.random.default_rng(number))
        save_mp3(out / f"{id}.mp3", samples)
        key = [
            int(not answer.kind.startswith("honest")),
            answer.kind,
            answer.source,
            text.replace("...", ","),
        ]
        rows.append([id, f"{id}.mp3", f"synthetic{number:02}", answer.item, *key])
        print(f"{id}: {len(samples) / RATE:.0f} s, {answer.kind}", flush=True)
    write_csv(out / "responses.csv", "id audio speaker item label kind true_source reference", rows)
    write_csv(out / "sources.csv", "id text", SOURCES.items())
    write_csv(out / "items.csv", "item text", ITEMS.items())


if __name__ == "__main__":
    main()
