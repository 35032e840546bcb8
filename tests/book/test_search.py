"""What a student types into the search, and where it leads."""

import re
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

RESULTS = """async query => {
    Search.output.replaceChildren();
    await Search.query(query);
    return [...Search.output.children].map(({firstChild: link, lastChild: excerpt}) =>
        ({address: link.href, title: link.textContent, excerpt: excerpt.textContent}));
}"""
A_MARK_IS_IN_VIEW = """passage => {
    return [...document.querySelectorAll("article .highlighted")].some(word => {
        const {top, bottom} = word.getBoundingClientRect();
        const around = word.closest("tr") ?? word.closest("p");
        return top > 0 && bottom < innerHeight && around?.textContent.includes(passage);
    });
}"""


def open_search(page, site_address, query):
    page.goto(f"{site_address}/search.html?{urlencode({'q': query})}")
    expect(page.locator(".search-summary")).to_contain_text("“", timeout=60000)


@pytest.fixture(scope="module")
def search(site, browser):
    """The results of a query. One page serves all, reads the book once, and typesets nothing."""
    page = browser.new_page()
    open_search(page, site.as_uri(), "Hebb")
    page.evaluate(
        """() => {
            const read = searchPlaces.inArticle, places = {};
            searchPlaces.inArticle = (name, article) => (places[name] ??= read(name, article));
            typeset = () => {};
        }"""
    )
    yield lambda query: page.evaluate(RESULTS, query)
    page.close()


def places(results):
    """Such as "glossary#term-margin"."""
    addresses = [urlsplit(result["address"]) for result in results]
    return [f"{url.path.split('/')[-1].removesuffix('.html')}#{url.fragment}" for url in addresses]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("spinodal", "glossary#term-spinodal"),
        ("what is the replicon?", "glossary#term-replicon"),
        ("annealed", "glossary#term-annealed"),
        ("annealing", "glossary#term-simulated-annealing"),
        ("generalisation", "glossary#term-generalization-error"),
        ("free energy", "glossary#term-free-entropy"),
        ("order parameter", "glossary#term-overlap"),
        ("ground state", "glossary#term-energy"),  # in italics, within the entry
        ("self-averaging", "glossary#term-quenched"),
        ("Hamming distance", "notation#at-finite-size"),
        ("T_K", "glossary#term-Kauzmann-transition"),
        ("alpha_IT", "glossary#term-information-theoretic-threshold"),
        ("kappa", "glossary#term-margin"),
        ("alpha_c", "glossary#term-onset"),
        ("phi", "glossary#term-free-entropy"),
        ("Φ", "notation#the-model"),
        ("Fig. 4", "paper#the-annealed-phase-diagram"),
        ("figure 1", "paper#the-rule"),
        ("Fig 1.1", "model#fig-model-geometry"),
        ("equation 1.1", "model#equation-eq-field"),
        ("(1.1)", "model#equation-eq-field"),
        ("chapter 1", "model#the-model"),
        ("finite_size", "finite_size#counting-every-student"),
        ("phase_diagram", "api#symperceptron.theory.phase_diagram"),
        ("symperceptron.thresholds", "api#symperceptron.thresholds"),
    ],
)
def test_the_definition_comes_first(search, query, first):
    assert places(search(query))[0] == first


@pytest.mark.parametrize(
    ("query", "term", "section"),
    [
        ("RSB", "replica-symmetry-breaking", "glass#"),
        ("1RSB", "one-step-replica-symmetry-breaking", "glass#"),
        ("AT line", "de-Almeida-Thouless-instability", "stability#the-de-almeida-thouless-line"),
        ("at line", "de-Almeida-Thouless-instability", "stability#the-de-almeida-thouless-line"),
        ("BP", "belief-propagation", "message_passing#from-the-channel-to-an-algorithm"),
        ("TAP", "Thouless-Anderson-Palmer-equations", "message_passing#from-the-channel"),
        ("MCMC", "Monte-Carlo", "monte_carlo#"),
        ("label noise", "Nishimori-line", "symmetry#with-noise"),
        ("OGP", "isolated-teacher", "finite_size#the-teacher-is-isolated"),  # by the entry's link
        ("κ", "margin", "model#teacher-and-student"),
    ],
)
def test_a_short_name_finds_its_entry_and_then_its_section(search, query, term, section):
    first, *others = places(search(query))
    assert first == f"glossary#term-{term}"
    assert any(place.startswith(section) for place in others[:4])


@pytest.mark.parametrize(
    "spellings",
    [
        ["Mézard", "Mezard", "MEZARD"],
        ["Zdeborová", "Zdeborova"],
        ["generalization", "generalisation"],
        ["kappa", "κ", r"$\kappa$"],
        ["alpha_sp", r"\alpha_{\rm sp}"],
        ["q_1", "q1", "q₁"],
        [r"\hat q", r"\hat{q}", "q_hat", "q hat", "qhat", "q\N{COMBINING CIRCUMFLEX ACCENT}"],
        ["1RSB", "1-RSB"],
        ["first-order", "first order", "first\N{EN DASH}order"],
        ["suboptimal", "sub-optimal"],
        ["Monte Carlo", "Montecarlo"],
        ["Kauzmann", "Kauzman", "Kauzmnan"],
    ],
    ids=lambda spellings: ascii(spellings[0]),
)
def test_other_spellings_find_the_same(search, spellings):
    usual, *others = (places(search(spelling)) for spelling in spellings)
    assert usual and others == [usual] * len(others)


def test_a_word_is_not_mended_in_its_first_letter(search):
    assert search("Kauzmann") and search("Lauzmann") == []


def test_a_name_or_a_flag_is_found_only_whole(search):
    assert len(search("AT line")) < 20
    assert {"--kappa" in result["excerpt"] for result in search("--kappa")} == {True}


def test_a_cited_work_is_titled_by_its_authors_and_year(search):
    assert search("Krauth-Mezard")[0]["title"] == "Krauth and Mézard (1989)"
    assert search("Aubin et al 2019")[0]["title"] == "Aubin, Perkins, and Zdeborová (2019)"
    assert "de Almeida and Thouless (1978)" in [x["title"] for x in search("Almeida 1978")]


def test_a_check_is_quoted_only_if_nothing_else_has_the_words(search):
    for query in ("spinodal", "replicon", "onset", "library", "tolerance"):
        assert [x for x in search(query) if re.search("✓|Independent evidence", x["excerpt"])] == []
    assert places(search("0.136957"))[0].partition("#")[2].startswith("check-")


def test_if_no_place_has_all_the_words_those_with_the_most_are_given(search):
    assert places(search("Hebb xyzzy")) == places(search("Hebb")) != []
    assert search("xyzzy") == search("the") == search("\\") == []


@pytest.mark.parametrize("served", [False, True])
def test_the_excerpts_show_no_markup(site, site_url, page, served):
    open_search(page, site_url if served else site.as_uri(), "spinodal")
    excerpts = page.locator("ul.search .context").all_inner_texts()[:20]
    assert len(excerpts) == 20
    assert [text for text in excerpts if any(mark in text for mark in ("\\", "$", "ax."))] == []


@pytest.mark.parametrize(
    ("query", "width", "link", "passage"),
    [
        ("Zdeborova", 390, "bibliography.html", "Zdeborová"),
        ("configurational entropy", 1280, "notation.html", "complexity"),  # a synonym
        ("kappa", 390, "model.html", "compares the size"),  # in a formula
        ("T_d", 1280, "notation.html", "dynamical transition"),
        ("Owen", 1280, "model.html", "Owen"),  # in a fold
    ],
)
def test_a_result_lands_on_the_marked_word(search, page, query, width, link, passage):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(next(x["address"] for x in search(query) if f"/{link}" in x["address"]))
    page.wait_for_function(A_MARK_IS_IN_VIEW, arg=passage)
    assert "?" not in page.url


def test_a_query_stays_text(site, page):
    open_search(page, site.as_uri(), "<i>qqqq</i>(")
    expect(page.locator(".search-summary")).to_contain_text("“<i>qqqq</i>(”")
    assert page.locator(".search-summary i").count() == 0
