from ablstream.client import Client
from tests.engine.test_trends import steady, with_news
from tests.processes import wait_until
from tests.serve.served import scrape


def test_a_trend_is_counted_and_stays_in_view_until_it_is_blocked(empty):
    def history():
        return empty.http.get("/v1/trends/history").json()

    empty.engine.name(empty.learn(steady(4000)).parse("yes please").intent.id, "other")
    with Client(empty.url) as client:
        client.add(with_news())
        assert client.trends()["phrases"][0]["phrase"] == "my card was swallowed"
        wait_until(lambda: scrape(empty)["trends", "phrases"] == 1)
        client.add(steady(4000, 2))
        wait_until(lambda: scrape(empty)["trends", "phrases"] == 0)
        [trend] = (each for each in history()["trends"] if "phrase" in each)
        assert (trend["rising"], trend["points"][0][1], trend["points"][-1][1]) == (False, 0.03, 0)
        wait_until(lambda: history()["traffic"]["other (named)"][-1])
        client.block("swallowed")
        assert not any("phrase" in each for each in history()["trends"])
