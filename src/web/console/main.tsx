import { render } from 'preact'
import { App } from './app.js'
import '../styles/base.css'
import '../styles/parts.css'
import '../styles/notice.css'
import './styles/frame.css'
import './styles/forms.css'
import './styles/pages.css'

render(<App />, document.getElementById('app') ?? document.body)
