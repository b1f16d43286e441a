"""Two people talk through the chat example's page."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from testing import BUILD

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
           --disable-component-update --disable-sync --window-size=760,560""".split()
MARKUP = "<img src=x onerror=\"document.title='run'\"> &amp; <b>café</b>"


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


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
