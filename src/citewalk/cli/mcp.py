"""`citewalk mcp`."""

from citewalk.cli import options
from citewalk.cli.serve import served_options


def mcp(
    library: options.Library = None,
    demo: options.Demo = False,
    source: options.Sources = None,
    model: options.Model = None,
    crawler_model: options.CrawlerModel = None,
    selector_model: options.SelectorModel = None,
    base_url: options.BaseUrl = None,
    templates: options.Templates = None,
    max_tokens: options.MaxTokens = None,
) -> None:
    """Offer search, answers and citations to an assistant, over standard input and output."""
    from citewalk.mcp.server import serve

    models = (model, crawler_model, selector_model)
    serve(served_options(library, demo, source, models, base_url, templates, max_tokens))
