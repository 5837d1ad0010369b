"""Only the writer's own words are read. Every file here is jobs.txt with something added."""

import io
import textwrap
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfWriter

from nli_core.annotate.preparing import prepare
from nli_core.corpus.formats.documents import read_essay, without_asides
from nli_core.corpus.formats.documents.asides import closing_edits, find_asides, in_words
from nli_core.corpus.formats.documents.markup import html_to_text
from tests.corpus.forms import as_pdf, as_zip, stops

ESSAYS = Path(__file__).parents[1] / "fixtures" / "essays"
JOBS = (ESSAYS / "jobs.txt").read_text(encoding="utf-8")
WRAPPED = "\n\n".join(textwrap.fill(paragraph, 70) for paragraph in JOBS.split("\n\n"))
ENTRY = "Example, A. (2019). Student jobs: A study. Journal of Invented Studies, 12(3), 45-67."


def read(name, data=None, **options):
    data = (ESSAYS / name).read_bytes() if data is None else data
    return without_asides(read_essay(name, data, **options), options.get("keep_all", False))


def word(body, **parts):
    def xml(root, inside):
        space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        return f'<w:{root} xmlns:w="{space}" xmlns:x="urn:other">{inside}</w:{root}>'

    parts["document"] = f"<w:body>{body}</w:body>"
    return as_zip({f"word/{name}.xml": xml(name, inside) for name, inside in parts.items()})


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def odt(body, styles=""):
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("o", "t", "dc"))
    text = f"<o:doc {spaces}>{styles}<o:body><o:text>{body}</o:text></o:body></o:doc>"
    return as_zip({"content.xml": text})


def pdf(*pages):
    writer, out = PdfWriter(), io.BytesIO()
    for page in pages:
        writer.append(io.BytesIO(page if isinstance(page, bytes) else as_pdf(*page)))
    writer.write(out)
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("jobs-field.docx", ""),
        ("jobs.odt", ""),
        ("jobs.rtf", ""),
        ("jobs-comments.html", "3 anchors and 3 comments"),
        ("jobs-page-number.txt", "1 page number"),
        ("jobs-page-break.txt", "1 page break"),
        ("jobs-struck-out.docx", "1 struck-out passage"),
    ],
)
def test_a_file_gives_the_learners_text(name, left_out):
    found = read(name)
    assert prepare(found.text).text == prepare(JOBS).text
    assert prepare(found.text).blocks == prepare(JOBS).blocks
    assert (in_words(found.left_out), found.warnings) == (left_out, [])


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (JOBS.replace("tired that", "tired\n\n- 2 -\n\nthat"), "1 page number"),
        (WRAPPED.replace("tired\n", "tired\nPage 1 of 2\n").replace("\n", "\r\n"), "1 page number"),
        (WRAPPED.replace("tired\n", "tired\nLind 2\n"), "1 running head"),
        ("Lind 1\n" + WRAPPED.replace("In conc", "\fLind 2\nIn conc"), "2 running heads"),
        ("Lind 1\n" + WRAPPED.replace("tired\n", "tired\nLind 2\n"), "2 running heads"),
        (
            WRAPPED.replace("tired\n", "tired\n\n1\n\fStudent jobs\n\n"),
            "1 page number and 1 running head",
        ),
        ("My jobs\n" + WRAPPED.replace("tired\n", "tired\nMy jobs\n"), "2 running heads"),
        (
            f"{JOBS}\nReferences:\n{ENTRY}\nLind, Anna. Work. Made-up Press, 2020.",
            "1 reference list",
        ),
        (f"{JOBS}\n{ENTRY}\n".replace("\n", "\r"), "1 reference list"),
        (JOBS.replace("them.", "them[AB1].") + "[AB1]Good point.", "1 anchor and 1 comment"),
        (JOBS.replace("them.", "them [1].") + "\n[1] See my diary.", "1 anchor and 1 footnote"),
        (JOBS.replace("\n\n", "\nCommented [AB1]: Say\nmore.\n", 1), "1 comment"),
        ("<X-GE-01.1>\n" + JOBS.replace("them. ", "them. <R> ") + "<*>", "1 header and 2 tags"),
        ("<head>\n<l1>Spanish</l1>\n</head>\n<body>\n" + JOBS + "</body>", "1 header and 1 tag"),
        ("L1\tSpanish\n\n" + JOBS, "1 header"),
        ("Name: Ana Lind\nTitle: the jobs that we do\nCourse: B2.\n" + JOBS, "1 header"),
        (JOBS.replace("tired that", "tired\n2   STUDENT JOBS\nthat"), "1 running head"),
        (JOBS.replace("them.", "them.¹") + "\n¹ See my diary.", "1 anchor and 1 footnote"),
        (JOBS.replace("them.", "them [Comment: who?]."), "1 comment"),
        (f"{JOBS}\nBibliography\nWork by Anna Lind\n\nWikipedia", "1 reference list"),
        (f"{JOBS}\nSources\n\nhttps://example.org/jobs\n\nWikipedia", "1 reference list"),
        (f"{JOBS}\nLiterature\nLind, Anna. Work.\nMade-up Press, 2020.", "1 reference list"),
        (f"{JOBS}\nSOURCES:\n[1] A. Lind, “Work”, Made-up Press, 2020.", "1 reference list"),
        (f"{JOBS}\nReferences\n\nOffice of Jobs. (2022). A survey of work.", "1 reference list"),
        (JOBS.replace("worked in a", "worked in\n\n\na"), "1 page break"),
        (JOBS.replace("tired that", "tired\fthat"), "1 page break"),
        (JOBS.replace("house and I", "house and\n\nI"), "1 page break"),
        (JOBS.replace("years, I", "years,\n\fI"), "1 page break"),
        (WRAPPED.replace("tired\n", "tired\n\n\f").replace("\n", "\r\n"), "1 page break"),
        (WRAPPED.replace("When\n", "When\n\n").replace("and\nI", "and\n\nI"), "2 page breaks"),
        (f"{JOBS}\nReferences: Lind A. Work in the evenings; 2020.", "1 reference list"),
        ("---\nL1: Spanish\nAge: 20\n---\n" + JOBS, "1 header"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_what_is_not_the_writers_goes_and_offsets_index_the_text_as_given(text, left_out):
    found = find_asides(text)
    assert in_words(found) == left_out
    assert all(text[one.start : one.end] == one.text for one in found)
    prepared = prepare(text, cuts=closing_edits(text, found))
    assert (prepared.text, prepared.blocks) == (prepare(JOBS).text, prepare(JOBS).blocks)
    at = prepared.text.index("first place")
    ((start, end),) = prepared.origin.spans(np.array([at]), np.array([at + 5]))
    assert text[start:end] == "first"
    assert read("a.txt", text.encode(), keep_all=True).text == text


@pytest.mark.parametrize(
    "text",
    [
        "Dear Sir:\nI read <Harry Potter> and <<Emma>>, since a < b and c > d.",
        "<My first job>\n" + JOBS,
        "Topic: jobs\n" + JOBS,
        "The jobs that young people are proud of\n\n" + JOBS,
        f"{JOBS}\nSources\nThe sources of energy are many.",
        "1.\nI like it.\n2.\nI like it [a] lot.",
        "Tom: Hello there.\nAnn: How are you?\n" + JOBS,
        "I said so in [1] and again, as\n[1] shows, and as [2] does.",
        "L1: Spanish\nAge: 20",
        "To: Mr Lind\nSubject: my first job\n" + JOBS,
        "Introduction: here I tell about jobs\nThesis: they are good for us\n" + JOBS,
        "Work:\nP of S: N\nDefinition: what a person does for money\nP of S: N\n" + JOBS,
        f"Advantage 1\n{JOBS}\nAdvantage 2\n{JOBS}",
        f"Question 1\n{JOBS}\nQuestion 2\n{JOBS}",
        f"{JOBS}\nLiterature\n\nI read Emma in May, 2019. It was good.\n\n{JOBS}",
        f"{JOBS}\nLind, A. (2019) says that work is good.",
        f"I have reasons [a] and [b].\n[a] Money.\n[b] Time.\n{JOBS}",
        f"Anna Lind\nReference: Job 2024\n\nDear Sir,\n\n{JOBS}",
        f"{JOBS}\nLiterature\n{JOBS.replace(chr(10), ' ')} See www.example.org.",
        (ESSAYS / "headed-sources.txt").read_text(encoding="utf-8"),
        (ESSAYS / "title-with-commas.txt").read_text(encoding="utf-8"),
        f"Language;Culture;Identity\nNowadays,people work,study and travel.\n{JOBS}",
        f"{JOBS}\nSources\nWork by Anna Lind\n\nWikipedia",
        f"{JOBS}\nSources\n\nCoal since 1990\n\nSolar PV.",
        f"{JOBS}\nSources: coal, gas and wind.",
        f"{JOBS}\nLiterature\n\nGoethe, J. W. wrote his most famous play in 1808.",
        f"Why students should have a job in their free time\n\nsome say so.\n\n{JOBS}",
        f"{JOBS}\nI am looking forward to hearing from you soon\n\nyours sincerely",
        f"{JOBS}\nSources\n\nMost of it is coal, as you can see on www.example.org today.",
        f"{JOBS}\nLiterature\n\nLind et al. (2019) found that work is good (2020). I agree.",
        f"{JOBS}\nLiterature\nAnimal Farm (1945)\nEmma (1815)",
        f"{JOBS}\nReferences\n\nAvailable on request.",
        f"Dear Mrs Lind,\n\nthank you for the letter.\n\n{JOBS}",
        "i work in a bakery on every saturday and sunday\n\nit is near of my house",
        WRAPPED.replace("\n", "\n\n"),
        "My name is <NAME> and I like <TITANIC>.",
        "".join(f"{n}\tI like this job\n" for n in range(20)),
    ],
)
def test_a_writers_own_lines_stay(text):
    assert read("a.txt", text.encode()).text == text


def test_a_section_of_ones_own_stays_above_a_real_list():
    own = f"{JOBS}\nSources\nMostly coal."
    assert read("a.txt", f"{own}\nReferences\n{ENTRY}".encode()).text == own
    assert read("jobs-works-cited.txt").text.endswith("on the first place.")


STRUCK = {
    "a.docx": word(f"<w:p>{run('It is ')}{run('realy', '<w:strike/>')}{run(' good.')}</w:p>"),
    "double.docx": word(
        f"<w:p>{run('It is good ')}{run('realy', '<w:dstrike/>')}"
        f"""{run(".", '<w:strike w:val="0"/>')}</w:p>"""
    ),
    "style.docx": word(
        f"""<w:p>{run("realy", '<w:rStyle w:val="x"/>')}{run(" It is good.")}</w:p>""",
        styles='<w:style w:styleId="x"><w:rPr><w:strike/></w:rPr></w:style>',
    ),
    "a.odt": odt(
        '<t:p>It is <t:span t:style-name="x">realy</t:span> <t:span t:style-name="y">good.</t:span>'
        "</t:p>",
        '<o:style o:name="x"><o:text-properties o:text-line-through-style="solid"/></o:style>'
        '<o:style o:name="y"><o:text-properties o:text-line-through-style="none"/></o:style>',
    ),
    "a.rtf": rb"{\rtf1 It is {\strike realy} good.\par}",
    "off.rtf": rb"{\rtf1\ansi It is \striked1 realy \striked0 good.\par}",
    "spaces.docx": word(f"<w:p>{run('It is')}{run(' realy ', '<w:strike/>')}{run('good.')}</w:p>"),
    "spaces.rtf": rb"{\rtf1 It is{\strike  realy }good.\par}",
    "spaces.html": b"<p>It is<s> realy </s>good.</p>",
    "s.html": b"<p>It is <s>realy</s> good.</p>",
    "strike.html": b"<p>It is <strike><b>realy</b> </strike>good.</p>",
    "style.html": b'<p>It is <span style="text-decoration-line: line-through">realy</span> good.',
    "class.html": b"<style>.c1{text-decoration:line-through}</style><p>It is <i class=c1>realy</i>"
    b" good.",
}


@pytest.mark.parametrize("name", STRUCK)
def test_struck_out_words_go_and_leave_no_second_space(name):
    found = read(name, STRUCK[name])
    assert found.text == "It is good."
    assert [(one.kind, one.text) for one in found.left_out] == [("struck-out passage", "realy")]
    assert "realy" in read(name, STRUCK[name], keep_all=True).text


def test_a_tracked_move_in_rtf_is_a_tracked_change():
    source = rb"{\rtf1{\*\mvfmf m 01}{\mvf Then }{\*\mvfml m}we go{\mvt  then}.\par}"
    with stops("tracked changes"):
        read("a.rtf", source)
    assert read("a.rtf", source, tracked="reject").text == "Then we go."
    assert read("a.rtf", source, tracked="accept").text == "we go then."


def test_a_rejected_deletion_is_read_although_it_is_shown_struck_out():
    page = b'<p>I <del style="text-decoration: line-through">am </del>agree.</p>'
    assert read("a.html", page, tracked="reject").text == "I am agree."


def test_no_cell_of_a_vertical_merge_is_lost():
    def row(merge, text):
        return f"<w:tr><w:tc><w:tcPr>{merge}</w:tcPr><w:p>{run(text)}</w:p></w:tc></w:tr>"

    rows = row('<w:vMerge w:val="restart"/>', "Above.") + row("<w:vMerge/>", "Below.")
    assert read("a.docx", word(f"<w:tbl>{rows}</w:tbl>")).text == "Above.\n\nBelow."


def test_a_page_break_in_word_does_not_cut_a_sentence():
    before, after = JOBS.split("\n")[0].split(" a small")
    body = f'<w:p>{run(before)}<w:r><w:br w:type="page"/></w:r>{run("a small" + after)}</w:p>'
    assert read("a.docx", word(body)).text == JOBS.split("\n")[0]


def test_a_short_line_beside_a_page_number_is_the_writers():
    text = "My friend worked in a bakery in every weekend, so\nshe and\n2\nI were\ntired."
    assert [one.text for one in find_asides(text.replace("she and\n", "I was\n"))] == ["2"]
    assert [one.text for one in find_asides(text.replace("she and\n", ""))] == ["2"]


CHANGED = {
    "a.docx": word(
        f'<w:p>{run("I ")}<w:del w:author="Ms Lind"><w:r><w:delText>am </w:delText></w:r></w:del>'
        f'{run("agree")}<w:ins w:author="Ms Lind">{run(" fully")}</w:ins>{run(".")}</w:p>'
    ),
    "a.odt": odt(
        '<t:tracked-changes><t:changed-region t:id="d"><t:deletion><o:change-info><dc:creator>'
        "Ms Lind</dc:creator></o:change-info><t:p>am </t:p></t:deletion></t:changed-region>"
        '<t:changed-region t:id="i"><t:insertion/></t:changed-region></t:tracked-changes>'
        '<t:p>I <t:change t:change-id="d"/>agree<t:change-start t:change-id="i"/><t:s/>fully'
        '<t:change-end t:change-id="i"/>.</t:p>'
    ),
    "a.rtf": rb"{\rtf1{\*\revtbl {Unknown;}{Ms Lind;}}I {\deleted\revauthdel1 am }agree"
    rb"\revised\revauth1  fully\plain .\par}",
    "a.html": b'<p>I <del data-author="Ms Lind">am </del>agree<ins> fully</ins>.</p>',
}


@pytest.mark.parametrize("name", CHANGED)
def test_tracked_changes_stop_until_the_user_chooses(name):
    with stops("tracked changes by “Ms Lind”.*--tracked reject.*--tracked accept"):
        read(name, CHANGED[name])
    assert read(name, CHANGED[name], tracked="reject").text == "I am agree."
    assert read(name, CHANGED[name], tracked="accept").text == "I agree fully."


def test_rejecting_undoes_a_split_and_a_move():
    body = f"<w:p><w:pPr><w:rPr><w:ins/></w:rPr></w:pPr><w:moveTo>{run('Then ')}</w:moveTo>"
    body += f"{run('we go ')}</w:p><w:p>{run('home')}<w:moveFrom>{run(' then')}</w:moveFrom></w:p>"
    assert read("a.docx", word(body), tracked="reject").text == "we go home then"
    assert prepare(read("jobs-tracked.docx", tracked="reject").text).text == prepare(JOBS).text


ANNOTATED = {
    "a.docx": word(
        f"<w:p>{run('It is')}{run(' secret', '<w:vanish/>')}<w:r><w:cr/></w:r>"
        f"""{run("so.", '<w:vanish w:val="0"/>')}{run(" too", '<w:rStyle w:val="h"/>')}</w:p>""",
        styles='<w:style w:styleId="h"><w:rPr><w:vanish/></w:rPr></w:style>',
        comments=f"<w:comment><w:p>{run('Why?')}</w:p></w:comment>",
    ),
    "a.odt": odt(
        '<t:p>It is<t:span t:style-name="h"> secret</t:span><t:line-break/>so.<o:annotation>'
        "<dc:creator>Ms Lind</dc:creator><t:p>Why?</t:p></o:annotation></t:p>",
        '<o:style o:name="h"><o:text-properties t:display="none"/></o:style>',
    ),
    "a.rtf": rb"{\rtf1{\header Lind}It is{\v  secret}\line so.{\*\annotation{\*\atnref 1}Why?}}",
    "a.html": b"<style>.h{display:none}</style><p>It is<b hidden> secret</b><i class=h> too</i><br>"
    b"so.<a href=#n>1</a></p></html><p><a href=#back>1</a>Why?",
}


@pytest.mark.parametrize("name", ANNOTATED)
def test_hidden_text_and_comments_are_listed_and_can_be_put_back(name):
    found, whole = read(name, ANNOTATED[name]), read(name, ANNOTATED[name], keep_all=True)
    assert found.text == "It is\nso."
    for lost in ("secret", "Why?"):
        assert any(lost in one.text for one in found.left_out) and lost in whole.text


def test_text_in_a_wrapper_is_read_and_what_the_library_drops_is_told():
    box = f"<w:r><w:drawing><x:shape><w:txbxContent><w:p>{run('Box')}</w:p></w:txbxContent>"
    found = read("a.docx", word(f"<w:p>{run('Text')}{box}</x:shape></w:drawing></w:r></w:p>"))
    assert (found.text, found.warnings) == ("Text\n\nBox", [])
    (warning,) = read("a.docx", word(f"<w:p><w:novel>{run('Lost')}</w:novel></w:p>")).warnings
    assert "w:novel" in warning


def test_a_picture_is_told_and_a_forms_prompt_is_left_out():
    prompt = f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click here')}"
    picture = "<w:r><w:drawing><x:blip/></w:drawing></w:r>"
    found = read(
        "a.docx", word(f"<w:p>{run('Text')}{prompt}</w:sdtContent></w:sdt>{picture}</w:p>")
    )
    assert (found.text, found.warnings) == ("Text", ["The pictures in “a.docx” were not read."])


def test_a_saved_pages_comments_go_with_the_space_after_their_anchors():
    page = "<p>It is<a href=#c>[AB1]</a><span>&nbsp;</span>, so I think.<aside>Hm.</aside>"
    page += "<div><p><span>&nbsp;<a href=#a>[AB1]</a></span>Why?</div>"
    assert read("a.html", page.encode()).text == "It is, so I think."


def test_rtf_gives_accents_cells_and_a_links_words():
    link = r'{\field{\*\fldinst{HYPERLINK "a.html"}}{\fldrslt{\ul here}}}'
    source = rf"{{\rtf1\ansi caf\'e9 didn’t \u8220?go\cell {link}\par}}"
    assert read("a.rtf", source.encode()).text == "café didn’t “go\n\nhere"


def test_an_rtf_text_box_is_the_writers():
    found = read("a.rtf", rb"{\rtf1 Text{\shp{\*\shpinst{\shptxt Box\par}}}\par}")
    assert (found.text, found.left_out) == ("Text\n\nBox", [])


def test_a_pdfs_running_heads_go():
    found = read("a.pdf", pdf(["Jobs", "She was so", "Page 1 of 2"], ["Jobs", "tired.", "2"]))
    assert found.text == "She was so\ntired."


def test_unclosed_tags_lose_nothing():
    lines = read("unclosed-tags.html").text.split("\n")
    assert lines == [f"This is line {n}." for n in range(300)]
    assert html_to_text("<span>word " * 600).split() == ["word"] * 600
    for tag in ("<div>", "<font>"):
        with stops("too many unclosed HTML tags"):
            html_to_text(f"{tag}word " * 3000)


SCAN = (ESSAYS / "scan-with-stamp.pdf").read_bytes()
REFUSED = {
    "is a scan: page 1": SCAN,
    "is a scan: page 2": pdf(["A typed page."], SCAN),
    "embedded": (ESSAYS / "jobs-embedded.docx").read_bytes(),
    "200,000 tags": word("<w:p><w:r><w:t>a</w:t></w:r></w:p>" * 420_000),
    "a CHAT transcript": (ESSAYS / "jobs.cha").read_bytes(),
    "XML": b'<learner><p>I <NS type="X"><i>am</i></NS> agree.</p></learner>',
    "M2": b"S I am agree .\nA 1 2|||U:VERB||||||REQUIRED|||-NONE-|||0\n",
    "CoNLL": "".join(f"{n}\t{w}\t_\tX\n" for n, w in enumerate(JOBS.split())).encode(),
    "part-of-speech": " ".join(f"{w}_NN1" for w in JOBS.split()).encode(),
    "subtitles": b"1\n00:00:01,000 --> 00:00:02,000\nI am agree\n\n" * 2,
    "a transcript": b"<A> Do you agree? </A>\n<B> I am agree. </B>\n" * 4,
    "CoNLL-U": b"1\tI\tI\tPRON\tPRP\t_\t2\tnsubj\t_\t_\n2\tgo\tgo\tVERB\t_\t_\t0\troot\t_\t_",
    "CoNLL annotation": "".join(f"{w} NN B-NP O\n" for w in JOBS.split()).encode(),
    "is subtitles": b"WEBVTT\n\n00:01.000 --> 00:04.000\nI am agree\n",
    "timed": b"0:01\nI am agree\n0:05\nwith you\n",
    "interview": b"Interviewer: Do you agree?\nStudent: I am agree.\n" * 3,
    "inline corrections": b"I {--am--} agree {++with++} you.",
    "a table": b"id,l1,text\n1,Polish,I am agree.\n",
    "is a table": b'nr;mother_tongue;answer\n1;Polish;"I am agree."\n',
    "JSON": b'[{"text": "I am agree."}]',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_not_prose_stops_with_its_name(cause):
    with stops(cause):
        read("a", REFUSED[cause])
