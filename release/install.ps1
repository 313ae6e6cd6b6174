# Installs ctx on Windows from a release of ctx-sync. It needs no administrator.
#
#   & ([scriptblock]::Create((irm URL/install.ps1))) URL [FOLDER]
#
# URL is the folder that has the release's files. ctx.exe goes to FOLDER, or else to
# %LOCALAPPDATA%\Programs\ctx, and that folder is added to the user's PATH.
# Keep to ASCII and to what Windows PowerShell 5.1 has.
param([string]$Release, [string]$Folder)

$ErrorActionPreference = 'Stop'
# The progress bar makes downloads many times slower.
$ProgressPreference = 'SilentlyContinue'
# Windows on ARM runs this program too.
$name = 'ctx-sync-x86_64-pc-windows-gnu'

# Downloads and checks the archive, and gives the path of its program.
function Get-Program($staging) {
    $archive = Join-Path $staging "$name.zip"
    foreach ($file in "$name.zip.sha256", "$name.zip") {
        try { $reply = Invoke-WebRequest -UseBasicParsing -Uri "$Release/$file" }
        catch { throw "cannot download $Release/${file}: $($_.Exception.Message)" }
        # -OutFile would take brackets in the path for a pattern.
        [IO.File]::WriteAllBytes((Join-Path $staging $file), $reply.RawContentStream.ToArray())
    }
    $found = (Get-FileHash -Algorithm SHA256 -LiteralPath $archive).Hash
    if ([IO.File]::ReadAllText("$archive.sha256") -notmatch $found) {
        throw "$Release/$name.zip does not match its checksum; try again, or tell whoever keeps it"
    }
    Add-Type -AssemblyName System.IO.Compression.FileSystem
    [IO.Compression.ZipFile]::ExtractToDirectory($archive, $staging)
    [IO.Path]::Combine($staging, $name, 'ctx.exe')
}

function Install-Program {
    $staging = Join-Path $Folder ".ctx-install.$([guid]::NewGuid())"
    try { [void][IO.Directory]::CreateDirectory($staging) }
    catch { throw "cannot write to $Folder; name another folder after the address" }
    try {
        $new = Get-Program $staging
        $version = & $new --version
        if ($LASTEXITCODE -ne 0) { throw "the ctx in $name.zip does not run in $Folder" }

        # A program that runs, as ctx does in an agent, can be renamed but not replaced or deleted.
        $old = "$program.$([guid]::NewGuid()).old"
        if ([IO.File]::Exists($program)) { [IO.File]::Move($program, $old) }
        try { [IO.File]::Move($new, $program) }
        catch {
            if ([IO.File]::Exists($old)) { [IO.File]::Move($old, $program) }
            throw
        }
        Get-ChildItem -LiteralPath $Folder -Filter 'ctx.exe.*-*-*-*-*.old' | Remove-Item -ErrorAction SilentlyContinue
        Write-Output "Installed $version in $Folder"
    }
    finally { Remove-Item -LiteralPath $staging -Recurse -Force -ErrorAction SilentlyContinue }
}

# Agents start ctx by its name.
function Add-ToPath {
    # [Environment] would expand the variables that the user's PATH names, and save it so.
    $key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
    $saved = @($key.GetValue('Path', '', 'DoNotExpandEnvironmentNames') -split ';' -ne '')
    if ($saved -notcontains $Folder) {
        $key.SetValue('Path', (($saved + $Folder) -join ';'), 'ExpandString')
        # Unsetting a variable, even one that is not set, has Windows tell its programs of the change.
        [Environment]::SetEnvironmentVariable('CTX_INSTALLER', [NullString]::Value, 'User')
        Write-Output "Added $Folder to your PATH. Restart your other terminals, and your agents."
    }
    $key.Close()
    if (($env:Path -split ';') -notcontains $Folder) { $env:Path += ";$Folder" }
    $first = @(Get-Command ctx -CommandType Application)[0].Source
    if ($first -ne $program) { Write-Output "Your PATH leads to another ctx, $first. Remove it, or put $Folder first." }
}

# It throws, since `exit` would close the terminal of whoever pasted the line.
try {
    if ($Release -notmatch '^https?://.') {
        throw "give the release's address, as in: install.ps1 https://files.example.com/ctx-sync [FOLDER]"
    }
    $Release = $Release.TrimEnd('/')
    if (-not $Folder) {
        if (-not $env:LOCALAPPDATA) { throw 'LOCALAPPDATA is not set; on Linux and macOS, run install.sh' }
        $Folder = [IO.Path]::Combine($env:LOCALAPPDATA, 'Programs', 'ctx')
    }
    $Folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Folder)
    # The root of a drive keeps its slash.
    $Folder = $Folder -replace '(?<=[^:\\/])[\\/]+$'
    if ($Folder.Contains(';')) { throw "PATH cannot hold a folder with a semicolon, such as $Folder; name another" }
    $program = Join-Path $Folder 'ctx.exe'
    Install-Program
}
catch { throw "ctx was not installed: $($_.Exception.Message)" }
if ($env:OS -eq 'Windows_NT') { Add-ToPath }
