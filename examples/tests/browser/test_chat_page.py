"""Two people talk through the chat example's page."""

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from testing import BUILD

MARKUP = "<img src=x onerror=\"document.title='run'\"> &amp; <b>café</b>"


class Page:
    def __init__(self, browser, url):
        browser.switch_to.new_window("window")
        browser.get(url)
        self.browser, self.window = browser, browser.current_window_handle

    def all(self, selector):
        self.browser.switch_to.window(self.window)
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def type(self, selector, text):
        self.all(selector)[0].send_keys(text + "\n")

    def expect(self, selector, *texts):
        def shows_them(_):
            return tuple(element.text for element in self.all(selector)) == texts

        WebDriverWait(self.browser, 30, 0.05).until(shows_them, f"{selector} is not {texts}")


@pytest.mark.one_configuration
def test_two_pages_talk_and_markup_stays_text(start_server, browser):
    server = start_server("chat", env={"WEFT_WORKERS": "2"})
    ada = Page(browser, f"{server.url}/?name=Ada")
    guest = Page(browser, f"{server.url}/?name=%3Ci%3EBob%3C/i%3E&room=lobby")
    for page in ada, guest:
        page.expect("#state", "2 here")

    ada.type("#line", "Hello, is anybody there?")
    guest.expect("#lines span", "Hello, is anybody there?")
    guest.type("#line", MARKUP)
    for page in guest, ada:
        page.expect("#lines bdi", "Ada", "<i>Bob</i>")
        page.expect("#lines span", "Hello, is anybody there?", MARKUP)
        assert (page.all("img, b, i"), browser.title) == ([], "Weft chat")
    browser.save_screenshot(str(BUILD / "chat.png"))

    server.stop()
    assert server.log == ""
    for page in ada, guest:
        WebDriverWait(browser, 30, 0.05).until(lambda _: not page.all("#send")[0].is_enabled())
